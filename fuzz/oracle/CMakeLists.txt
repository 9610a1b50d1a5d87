lanefuzz_layer(oracle
    SOURCES compare.c data.c mismatch.c perturb.c rounding.c scalars.c structures.c
    USES lanefuzz_case OpenMP::OpenMP_C CUDA::toolkit)
# Seeded data must be the same to the bit, with or without fused multiply-add.
set_source_files_properties(compare.c data.c scalars.c
                            PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-trapping-math")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # A core that has just run a scalar reference takes about 100 us to get its 512-bit units up to speed.
    target_compile_options(lanefuzz_oracle PRIVATE -mprefer-vector-width=256)
endif()
