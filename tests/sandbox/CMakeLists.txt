lanefuzz_unit_test(watchdog SOURCES watchdog.c USES lanefuzz_harness)

lanefuzz_test_target(endings SOURCES endings.cu)
lanefuzz_shell_test(endings SCRIPT endings.sh ARGS $<BOOL:${LANEFUZZ_SANITIZE}> EACH_BACKEND)
lanefuzz_shell_test(sandbox.campaigns SCRIPT campaigns.sh)
lanefuzz_shell_test(sandbox.sanitizers SCRIPT sanitizers.sh)
lanefuzz_shell_test(sandbox.libraries SCRIPT libraries.sh)
