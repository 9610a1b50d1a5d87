# The files through which lanefuzz meets a whole program.

set(harness "${PROJECT_SOURCE_DIR}/fuzz/harness")

# Every process of the program loads it, sanitized or not, so it compiles what it needs of the layers by itself.
add_library(lanefuzz_preload MODULE "${harness}/preload/fork_server.c" "${harness}/preload/loader.c"
    "${harness}/preload/pools.c" "${harness}/preload/nvrtc.c" "${harness}/preload/redirect.c"
    fuzz/base/elf.c fuzz/base/error.c fuzz/base/host.c fuzz/base/memory.c fuzz/base/text.c fuzz/intercept/families.c
    fuzz/intercept/loaded_object.c)
target_include_directories(lanefuzz_preload PRIVATE fuzz)
target_compile_options(lanefuzz_preload PRIVATE -fno-sanitize=all)
target_link_options(lanefuzz_preload PRIVATE -fno-sanitize=all LINKER:--no-undefined)

# REAL(NAME) is the shared CUDA runtime's NAME here.
add_custom_command(OUTPUT wraps.txt DEPENDS lanefuzz_intercept VERBATIM
    COMMAND sh -c [["$0" --undefined-only "$1" | sed -n 's/.* __real_/--wrap=/p' >wraps.txt]]
            "${CMAKE_NM}" $<TARGET_FILE:lanefuzz_intercept>)
file(GLOB checker_sources CONFIGURE_DEPENDS "${harness}/checker/*.c")
add_library(lanefuzz_checker MODULE ${checker_sources} "${harness}/coverage/edge_lines.c"
                                    "${harness}/coverage/program_feedback.c" wraps.txt)
target_link_libraries(lanefuzz_checker PRIVATE -Wl,--whole-archive lanefuzz_intercept -Wl,--no-whole-archive
                                               lanefuzz_protocol CUDA::cudart)
target_link_options(lanefuzz_checker PRIVATE "LINKER:@${PROJECT_BINARY_DIR}/wraps.txt" LINKER:--no-undefined)

foreach(name preload checker)
    set_target_properties(lanefuzz_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON
                                                      LIBRARY_OUTPUT_DIRECTORY "${private_folder}")
endforeach()

lanefuzz_add_target(lanefuzz_program_target SOURCES "${harness}/program/main.c"
                    OUTPUT "${private_folder}/program-target" OBJECTS "${PROJECT_BINARY_DIR}/program-target-objects"
                    FLAGS ${toolkit_link_flags} EXCLUDE_FROM_ALL)
