# The files through which lanefuzz meets a whole program.

set(harness "${PROJECT_SOURCE_DIR}/fuzz/harness")

# Every process of the program loads it, sanitized or not, so it compiles what it needs of the layers by itself.
add_library(lanefuzz_preload MODULE "${harness}/preload/fork_server.c" "${harness}/preload/loader.c"
    "${harness}/preload/persistent.c" "${harness}/preload/pools.c"
    "${harness}/preload/nvrtc.c" "${harness}/preload/redirect.c"
    fuzz/base/elf.c fuzz/base/error.c fuzz/base/host.c fuzz/base/memory.c fuzz/base/text.c fuzz/intercept/families.c
    fuzz/intercept/loaded_object.c)
set_source_files_properties("${harness}/preload/redirect.c" PROPERTIES COMPILE_OPTIONS -O2) # for its tail call
target_include_directories(lanefuzz_preload PRIVATE fuzz)
target_compile_options(lanefuzz_preload PRIVATE -fno-sanitize=all)
target_link_options(lanefuzz_preload PRIVATE -fno-sanitize=all LINKER:--no-undefined)

# Makes REAL(NAME), in the static libraries that follow `module`, the shared CUDA runtime's NAME.
function(link_real_calls module)
    set(wraps "${PROJECT_BINARY_DIR}/${module}-wraps.txt")
    list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
    add_custom_command(OUTPUT "${wraps}" DEPENDS ${ARGN} VERBATIM
        COMMAND sh -c [["$@" | sed -n 's/.* __real_/--wrap=/p' >"$0"]]
                "${wraps}" "${CMAKE_NM}" --undefined-only ${archives})
    target_sources(${module} PRIVATE "${wraps}")
    target_link_options(${module} PRIVATE "LINKER:@${wraps}" LINKER:--no-undefined)
endfunction()

file(GLOB checker_sources CONFIGURE_DEPENDS "${harness}/checker/*.c")
add_library(lanefuzz_checker MODULE ${checker_sources} "${harness}/coverage/edge_lines.c"
                                    "${harness}/coverage/program_feedback.c")
target_link_libraries(lanefuzz_checker PRIVATE -Wl,--whole-archive lanefuzz_intercept -Wl,--no-whole-archive
                                               lanefuzz_protocol CUDA::cudart)
link_real_calls(lanefuzz_checker lanefuzz_intercept)

foreach(name preload checker)
    set_target_properties(lanefuzz_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON
                                                      LIBRARY_OUTPUT_DIRECTORY "${private_folder}")
endforeach()

lanefuzz_add_target(lanefuzz_program_target SOURCES "${harness}/program/main.c"
                    OUTPUT "${private_folder}/program-target" OBJECTS "${PROJECT_BINARY_DIR}/program-target-objects"
                    FLAGS ${toolkit_link_flags} EXCLUDE_FROM_ALL)
