lanefuzz_unit_test(matrix_refusals SOURCES refusals.c USES lanefuzz_executor)

lanefuzz_test_target(matrix-hopper SOURCES hopper.cu FLAGS -gencode=arch=compute_90a,code=compute_90a)
lanefuzz_test_target(matrix-blackwell SOURCES blackwell.cu FLAGS -gencode=arch=compute_100a,code=compute_100a)
lanefuzz_test_target(matrix-scaled SOURCES scaled.cu FLAGS -gencode=arch=compute_120a,code=compute_120a)
lanefuzz_shell_test(matrix SCRIPT verdicts.sh EACH_BACKEND)
