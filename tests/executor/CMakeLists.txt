lanefuzz_unit_test(executor SOURCES interface.c USES lanefuzz_executor)
lanefuzz_unit_test(litmus SOURCES litmus.c USES lanefuzz_executor)
lanefuzz_unit_test(vector_levels SOURCES vector_levels.c USES lanefuzz_executor)
lanefuzz_unit_test(knowledge SOURCES knowledge.c USES lanefuzz_executor)
lanefuzz_unit_test(repeats SOURCES repeats.c USES lanefuzz_executor)

lanefuzz_test_target(executor SOURCES kernels.cu FLAGS -arch=sm_90)
lanefuzz_shell_test(executor_kernels SCRIPT kernels.sh ARGS executor EACH_BACKEND)

lanefuzz_test_target(memory_model SOURCES memory_model.cu)
lanefuzz_shell_test(memory_model SCRIPT memory_model.sh ARGS memory_model)

# Under the sanitizers this takes a minute; the other -G builds run there.
if(NOT LANEFUZZ_SANITIZE)
    lanefuzz_test_target(executor-debug SOURCES kernels.cu FLAGS -arch=sm_90 -G -rdc=true)
    lanefuzz_shell_test(executor_debug_kernels SCRIPT kernels.sh ARGS executor-debug EACH_BACKEND)
endif()

lanefuzz_test_target(tensor_copies SOURCES tensor_copies.cu FLAGS -arch=sm_90a)
lanefuzz_shell_test(tensor_copies SCRIPT tensor_copies.sh EACH_BACKEND)
