set(sources items.c ladder.c mutate.c runners.c scheduler.c search.c solver.c)
lanefuzz_layer(search SOURCES ${sources} USES lanefuzz_protocol m)

# afl-fuzz loads it and has no sanitizer's runtime, so it compiles what it needs of the layers by itself.
add_library(lanefuzz_mutator MODULE afl/mutator.c ${sources}
    ../base/error.c ../base/memory.c ../base/text.c ../case/input.c ../case/packed.c ../case/range.c
    ../protocol/shared_memory.c)
target_include_directories(lanefuzz_mutator PRIVATE ..)
target_compile_options(lanefuzz_mutator PRIVATE -fno-sanitize=all)
target_link_options(lanefuzz_mutator PRIVATE -fno-sanitize=all LINKER:--no-undefined)
target_link_libraries(lanefuzz_mutator PRIVATE m)
