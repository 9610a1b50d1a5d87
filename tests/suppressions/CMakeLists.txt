lanefuzz_test_program(suppressed SOURCE program.cu DEPENDS own.cuh third_party/legacy.cuh)
lanefuzz_test_target(suppressions SOURCES targets.cu)

lanefuzz_shell_test(suppressions.program SCRIPT program.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)
lanefuzz_shell_test(suppressions.files SCRIPT files.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}")
lanefuzz_shell_test(suppressions.targets SCRIPT targets.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}")
