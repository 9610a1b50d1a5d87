set(source "${PROJECT_SOURCE_DIR}/fuzz/cli/build")
lanefuzz_unit_test(build.flags SOURCES flags.c "${source}/flags.c" "${source}/words.c" USES lanefuzz_base)

lanefuzz_shell_test(build.errors SCRIPT errors.sh)
lanefuzz_shell_test(build.queues SCRIPT queues.sh)
lanefuzz_shell_test(build.rebuild SCRIPT rebuild.sh)

lanefuzz_test_target(mixed SOURCES mixed.cu twice.cu
                     FLAGS -rdc=true -gencode arch=compute_80,code=sm_80 -O3 -std=c++17 -Xfatbin -compress-all)
lanefuzz_shell_test(build.mixed SCRIPT mixed.sh EACH_BACKEND)
lanefuzz_shell_test(build.init SCRIPT init.sh)
