lanefuzz_unit_test(inputs SOURCES inputs.c USES lanefuzz_search)
lanefuzz_unit_test(needles SOURCES needles.c USES lanefuzz_search)

lanefuzz_test_target(campaigns SOURCES targets.cu)
lanefuzz_shell_test(campaign_findings SCRIPT findings.sh EACH_BACKEND)
lanefuzz_shell_test(campaign_once SCRIPT once.sh EACH_BACKEND)
lanefuzz_shell_test(campaign_full_checks SCRIPT full_checks.sh)
lanefuzz_shell_test(busy_gpu.gpu SCRIPT busy_gpu.sh BACKEND gpu)
lanefuzz_shell_test(campaign_folder SCRIPT folder.sh)
lanefuzz_shell_test(slurm SCRIPT slurm.sh)

lanefuzz_test_target(wraps SOURCES wraps.cu)
lanefuzz_shell_test(wraps SCRIPT wraps.sh EACH_BACKEND)
lanefuzz_shell_test(sequences SCRIPT sequences.sh)

lanefuzz_test_target(deadlock SOURCES deadlock.cu)
lanefuzz_shell_test(deadlock SCRIPT deadlock.sh)
