# Each folder of fuzz/ is one static library that may use only the layers before it.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    # A run clears and copies dozens of small structs, for which GCC's `rep stos` takes long to start.
    add_compile_options(-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign
                        -mmemcpy-strategy=vector_loop:256:noalign,libcall:-1:noalign)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
    add_compile_options(-Werror)
else()
    add_compile_options($<$<CONFIG:>:-O2>) # a project without a build type still wants a fast fuzzer
endif()
# A run clears and copies dozens of small structures, and gcc's `rep stos` takes longer to start than libc to finish.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_compile_options(-mstringop-strategy=libcall)
endif()
if(LANEFUZZ_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

# lanefuzz_layer(NAME SOURCES file... USES library...)
function(lanefuzz_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
    add_library(lanefuzz_${name} STATIC ${layer_SOURCES})
    target_include_directories(lanefuzz_${name} PUBLIC "${PROJECT_SOURCE_DIR}/fuzz")
    target_link_libraries(lanefuzz_${name} PUBLIC ${layer_USES})
    set_property(GLOBAL APPEND PROPERTY LANEFUZZ_LAYERS lanefuzz_${name})
endfunction()
