lanefuzz_layer(protocol SOURCES deadlines.c shared_memory.c unconfirmed.c wire.c USES lanefuzz_case)
