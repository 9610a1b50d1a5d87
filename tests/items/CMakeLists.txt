lanefuzz_unit_test(structures SOURCES structures.c USES lanefuzz_oracle)

lanefuzz_test_target(items SOURCES items.cu)
lanefuzz_shell_test(items.campaigns SCRIPT campaigns.sh EACH_BACKEND)
lanefuzz_shell_test(items.assumptions.cpu SCRIPT assumptions.sh BACKEND cpu)
lanefuzz_shell_test(items.cases.cpu SCRIPT cases.sh BACKEND cpu)
