lanefuzz_test_target(rounding SOURCES rounding.cu)
lanefuzz_shell_test(rounding.verdicts SCRIPT verdicts.sh EACH_BACKEND)
lanefuzz_shell_test(rounding.planted SCRIPT planted.sh ARGS $<BOOL:${LANEFUZZ_SANITIZE}> EACH_BACKEND)
lanefuzz_shell_test(rounding.campaigns SCRIPT campaigns.sh EACH_BACKEND)
