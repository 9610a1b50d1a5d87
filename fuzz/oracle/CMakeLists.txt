lanefuzz_layer(oracle
    SOURCES compare.c data.c mismatch.c perturb.c rounding.c scalars.c structures.c
    USES lanefuzz_case OpenMP::OpenMP_C CUDA::toolkit)
# Seeded data must be the same to the bit, with or without fused multiply-add.
set_source_files_properties(compare.c data.c scalars.c
                            PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-trapping-math")
