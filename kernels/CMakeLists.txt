# lanefuzz_bundled_target(NAME [NO_BUG] [VARIANTS] [FLAGS nvcc_flag...])
#
# Builds NAME.cu and reference/NAME.c as targets/NAME and, unless there is no bug, as targets/NAME-fixed. The
# test corpus.NAME replays corpus/NAME on both.
function(lanefuzz_bundled_target name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "NO_BUG" "" "")
    set(options SOURCES ${name}.cu ../reference/${name}.c ${arg_UNPARSED_ARGUMENTS})
    lanefuzz_test_target(${name} ${options})
    if(NOT arg_NO_BUG)
        lanefuzz_test_target(${name}-fixed ${options} FLAGS -DFIXED)
    endif()
    lanefuzz_shell_test(corpus.${name} SCRIPT ../tests/bundled/corpus.sh ARGS ${name} ${arg_NO_BUG} EACH_BACKEND)
endfunction()

lanefuzz_bundled_target(window)
lanefuzz_bundled_target(interpolate)
lanefuzz_bundled_target(window_fft ../reference/window.c ../reference/fft.c FLAGS "-I${fftw_INCLUDE_DIR}" -lfftw3)
lanefuzz_bundled_target(fft NO_BUG FLAGS "-I${fftw_INCLUDE_DIR}" -lfftw3)
lanefuzz_bundled_target(upscale VARIANTS)
lanefuzz_bundled_target(block_index NO_BUG FLAGS -rdc=true)
