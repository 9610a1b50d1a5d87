lanefuzz_layer(protocol SOURCES deadlines.c program_command.c program_folder.c shared_memory.c unconfirmed.c wire.c USES lanefuzz_case)
