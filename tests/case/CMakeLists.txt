lanefuzz_unit_test(case_file SOURCES case_file.c USES lanefuzz_protocol)
