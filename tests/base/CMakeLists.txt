lanefuzz_unit_test(base SOURCES base.c USES lanefuzz_base)
lanefuzz_unit_test(process SOURCES process.c USES lanefuzz_base)
lanefuzz_unit_test(lazy SOURCES lazy.c USES lanefuzz_base)
lanefuzz_unit_test(lock SOURCES lock.c USES lanefuzz_base)
