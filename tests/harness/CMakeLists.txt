lanefuzz_unit_test(seeded_data SOURCES data.c USES lanefuzz_oracle)
lanefuzz_unit_test(compare SOURCES compare.c USES lanefuzz_oracle)
lanefuzz_unit_test(leaks SOURCES leaks.c "${PROJECT_SOURCE_DIR}/fuzz/harness/worker/leaks.c" USES lanefuzz_base)

lanefuzz_test_target(api SOURCES api.c increment.ptx)
lanefuzz_shell_test(api SCRIPT api.sh EACH_BACKEND)
