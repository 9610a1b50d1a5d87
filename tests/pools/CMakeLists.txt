lanefuzz_test_program(pooled SOURCE program.cu DEPENDS pool.cuh "${PROJECT_SOURCE_DIR}/fuzz/include/lanefuzz_pool.h")
lanefuzz_test_target(pools SOURCES targets.cu)

lanefuzz_shell_test(pools SCRIPT pools.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)
