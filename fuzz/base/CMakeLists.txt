lanefuzz_layer(base SOURCES arena.c clock.c elf.c error.c files.c host.c installation.c lazy.c machine.c memory.c
                            process.c quote.c sparse.c stepping.c text.c
               USES m)
