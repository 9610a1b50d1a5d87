# The nvcc flags that fit a target's own sources to the device code of its libraries.
function(_lanefuzz_match_libraries result libraries flags)
    set(architectures "")
    set(matching "")
    foreach(library IN LISTS libraries)
        if(TARGET "${library}")
            get_property(own TARGET "${library}" PROPERTY CUDA_ARCHITECTURES)
            list(APPEND architectures ${own})
            list(APPEND matching "$<$<BOOL:$<TARGET_PROPERTY:${library},CUDA_SEPARABLE_COMPILATION>>:-rdc=true>")
        endif()
    endforeach()
    if(NOT architectures)
        set(architectures ${CMAKE_CUDA_ARCHITECTURES})
    endif()
    if(NOT ";${flags}" MATCHES ";(-arch|-gencode|--gpu-architecture|--generate-code)")
        list(FILTER architectures INCLUDE REGEX "^[0-9]")
        list(TRANSFORM architectures REPLACE "^([0-9]+[af]?).*$" "-arch=sm_\\1")
        list(APPEND matching ${architectures})
    endif()
    set(${result} "${matching}" PARENT_SCOPE)
endfunction()

# Only CMake knows all that a list of libraries stands for. So the program NAME.libraries is declared with them, and
# what would link it writes down the linker's arguments instead. `result` is set to files of flags for nvcc.
function(_lanefuzz_use_libraries result name libraries flags)
    get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
    foreach(candidate C CXX CUDA)
        if(candidate IN_LIST enabled)
            set(language ${candidate})
        endif()
    endforeach()
    set(program ${name}.libraries)
    set(recorder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/RecordLink.cmake")
    add_executable(${program} EXCLUDE_FROM_ALL "${recorder}")
    target_link_libraries(${program} PRIVATE ${libraries})
    set_target_properties(${program} PROPERTIES
        LINKER_LANGUAGE ${language} CUDA_RESOLVE_DEVICE_SYMBOLS OFF
        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
        RULE_LAUNCH_LINK "\"${CMAKE_COMMAND}\" -P \"${recorder}\" --")

    _lanefuzz_match_libraries(lines "${libraries}" "${flags}")
    set(folders "$<TARGET_PROPERTY:${program},INCLUDE_DIRECTORIES>")
    set(definitions "$<TARGET_PROPERTY:${program},COMPILE_DEFINITIONS>")
    list(APPEND lines "$<$<NOT:$<STREQUAL:${folders},>>:-I$<JOIN:${folders},\n-I>>"
                      "$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},\n-D>>")
    list(JOIN lines "\n" lines)
    set(compile_flags "${CMAKE_CURRENT_BINARY_DIR}/${name}.flags$<CONFIG>")
    file(GENERATE OUTPUT "${compile_flags}" CONTENT "${lines}\n" CONDITION "$<COMPILE_LANGUAGE:${language}>")
    set(${result} "${compile_flags}" "$<TARGET_FILE:${program}>" PARENT_SCOPE)
endfunction()

# lanefuzz_add_target(NAME SOURCES file... [LIBRARIES target...] [FLAGS nvcc_flag...] [VARIANTS] [CORPUS folder]
#                     [OUTPUT path] [OBJECTS folder] [EXCLUDE_FROM_ALL])
#
# Builds a target by `lanefuzz build`. With CORPUS, the test NAME.corpus replays the folder's cases.
function(lanefuzz_add_target name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "VARIANTS;EXCLUDE_FROM_ALL" "CORPUS;OUTPUT;OBJECTS"
                          "SOURCES;LIBRARIES;FLAGS")
    if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "Usage: lanefuzz_add_target(${name} SOURCES file... [LIBRARIES target...] "
                            "[FLAGS flag...] [CORPUS folder])")
    endif()
    if(NOT arg_OUTPUT)
        set(arg_OUTPUT "lanefuzz-targets/${name}")
    endif()
    cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${name}.d")
    set(options -o "${arg_OUTPUT}" --depfile "${depfile}")
    if(arg_OBJECTS)
        list(APPEND options --objects "${arg_OBJECTS}")
    endif()
    if(CMAKE_CUDA_COMPILER_ID STREQUAL NVIDIA)
        list(APPEND options --nvcc "${CMAKE_CUDA_COMPILER}")
    elseif(CUDAToolkit_NVCC_EXECUTABLE)
        list(APPEND options --nvcc "${CUDAToolkit_NVCC_EXECUTABLE}")
    endif()
    if(arg_VARIANTS)
        list(APPEND options --variants)
    endif()
    set(flag_files "")
    if(arg_LIBRARIES)
        _lanefuzz_use_libraries(flag_files ${name} "${arg_LIBRARIES}" "${arg_FLAGS}")
        list(TRANSFORM flag_files PREPEND --flags-from= OUTPUT_VARIABLE flag_options)
        list(APPEND options --check-libraries ${flag_options})
    endif()
    # Where lanefuzz is part of this build, its runtime must be made first.
    get_property(runtime GLOBAL PROPERTY LANEFUZZ_RUNTIME_TARGETS)

    add_custom_command(OUTPUT "${arg_OUTPUT}"
        COMMAND lanefuzz::lanefuzz build ${options} ${arg_SOURCES} -- ${arg_FLAGS}
        DEPENDS lanefuzz::lanefuzz ${runtime} ${arg_SOURCES} ${flag_files}
        DEPFILE "${depfile}"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Building the lanefuzz target ${name}"
        COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${name} ALL DEPENDS "${arg_OUTPUT}")
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ${arg_EXCLUDE_FROM_ALL})

    if(arg_CORPUS)
        cmake_path(ABSOLUTE_PATH arg_CORPUS)
        add_test(NAME ${name}.corpus COMMAND lanefuzz::lanefuzz replay "${arg_OUTPUT}" "${arg_CORPUS}")
    endif()
endfunction()
