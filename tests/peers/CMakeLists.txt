lanefuzz_test_program(peers SOURCE program.cu)
lanefuzz_test_target(peers SOURCES targets.cu)

lanefuzz_shell_test(peers SCRIPT peers.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}")
