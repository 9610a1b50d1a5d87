lanefuzz_layer(protocol SOURCES shared_memory.c unconfirmed.c wire.c USES lanefuzz_case)
