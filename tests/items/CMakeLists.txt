lanefuzz_unit_test(structures SOURCES structures.c USES lanefuzz_oracle)

lanefuzz_test_target(items SOURCES items.cu)
lanefuzz_shell_test(items.campaigns SCRIPT campaigns.sh EACH_BACKEND)
lanefuzz_shell_test(items.assumptions SCRIPT assumptions.sh EACH_BACKEND)
lanefuzz_shell_test(items.cases SCRIPT cases.sh EACH_BACKEND)
