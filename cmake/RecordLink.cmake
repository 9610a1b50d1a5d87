# cmake -P RecordLink.cmake -- LINKER ARGUMENT...
#
# Runs in place of a link. The output file gets the objects and libraries, one on each line, as flags for nvcc.
cmake_minimum_required(VERSION 3.22)

set(arguments "")
set(first_argument 5)
math(EXPR last_argument "${CMAKE_ARGC} - 1")
foreach(index RANGE ${first_argument} ${last_argument})
    set(words "${CMAKE_ARGV${index}}")
    if(words MATCHES "^@(.+)")
        file(READ "${CMAKE_MATCH_1}" text)
        separate_arguments(words UNIX_COMMAND "${text}")
    endif()
    list(APPEND arguments ${words})
endforeach()

set(lines "")
set(previous "")
foreach(word IN LISTS arguments)
    if(previous STREQUAL "-o")
        set(output "${word}")
    elseif(word MATCHES "(^-l|/lib)(cuda|cudart|cudart_static|cudadevrt)(\\.a|\\.so[.0-9]*)?$")
        # A target has CUDA's static runtime, and opens the driver only on a GPU.
    elseif(word MATCHES "^-[lL].")
        string(APPEND lines "${word}\n")
    elseif(word MATCHES "^[^-].*\\.(o|a|so[.0-9]*)$")
        cmake_path(ABSOLUTE_PATH word NORMALIZE)
        string(APPEND lines "${word}\n")
    endif()
    set(previous "${word}")
endforeach()
file(WRITE "${output}" "${lines}")
