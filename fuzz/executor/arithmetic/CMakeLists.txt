lanefuzz_layer(arithmetic
    SOURCES atomic.c bits.c compare.c convert.c decode.c floating.c integer.c lanes.c noise.c
            perturbed.c real.c vector_level.c video.c
    USES lanefuzz_ptx m)
# Results must not depend on whether the host can fuse.
set(options -ffp-contract=off -fno-math-errno $<IF:$<BOOL:${LANEFUZZ_SANITIZE}>,-O1,-O3>)
target_compile_options(lanefuzz_arithmetic PRIVATE ${options})

# One build of the vector loops for each instruction set. The best that the host has is chosen at run time.
function(lanefuzz_vector_level name)
    add_library(lanefuzz_${name}_loops OBJECT vector.c)
    target_include_directories(lanefuzz_${name}_loops PRIVATE "${PROJECT_SOURCE_DIR}/fuzz")
    target_compile_definitions(lanefuzz_${name}_loops PRIVATE LOOPS=${name}_loops)
    target_compile_options(lanefuzz_${name}_loops PRIVATE ${options} -fno-trapping-math -g1 ${ARGN})
    target_sources(lanefuzz_arithmetic PRIVATE $<TARGET_OBJECTS:lanefuzz_${name}_loops>)
endfunction()

lanefuzz_vector_level(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # Sanitized, the loops are too slow for CI. The conformance test checks their source in the baseline build.
    set(options -ffp-contract=off -fno-math-errno -O3 -fno-sanitize=all)
    lanefuzz_vector_level(avx2 -mavx2 -mfma -mtune=haswell)
    lanefuzz_vector_level(avx512 -mavx512vl -mavx512dq -mavx512bw -mfma -mtune=icelake-server
                          -mprefer-vector-width=512)
endif()
