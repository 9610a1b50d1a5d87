# The things that a folder of tests/ can declare.

lanefuzz_find_library(cmocka cmocka.h cmocka)
set(LANEFUZZ_TEST_OBJECTS "${PROJECT_BINARY_DIR}/objects"
    CACHE PATH "Where the tests' targets keep their objects; several builds may share it")

# lanefuzz_unit_test(NAME SOURCES file... USES library...): a cmocka program, run in its source folder.
function(lanefuzz_unit_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
    add_executable(test_${name} ${test_SOURCES})
    target_include_directories(test_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
    target_link_libraries(test_${name} PRIVATE cmocka ${test_USES})
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES LABELS unit SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

# lanefuzz_test_target(NAME SOURCES file... [FLAGS nvcc_flag...] [VARIANTS]): the CMake target target_NAME
# makes targets/NAME by `lanefuzz build`.
function(lanefuzz_test_target name)
    lanefuzz_add_target(target_${name} ${ARGN} OUTPUT "${PROJECT_BINARY_DIR}/targets/${name}"
                        OBJECTS "${LANEFUZZ_TEST_OBJECTS}")
endfunction()

# lanefuzz_shell_test(NAME SCRIPT file [ARGS argument...] [EACH_BACKEND]): a script that uses tests/lib.sh.
# With EACH_BACKEND, it is the tests NAME.cpu and NAME.gpu.
function(lanefuzz_shell_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "EACH_BACKEND" "SCRIPT;BACKEND" "ARGS")
    if(test_EACH_BACKEND)
        foreach(backend cpu gpu)
            lanefuzz_shell_test(${name}.${backend} SCRIPT "${test_SCRIPT}" BACKEND ${backend} ARGS ${test_ARGS})
        endforeach()
        return()
    endif()
    cmake_path(ABSOLUTE_PATH test_SCRIPT)
    add_test(NAME ${name} COMMAND bash "${test_SCRIPT}" ${test_ARGS})
    set(environment "LANEFUZZ=${PROJECT_BINARY_DIR}/bin/lanefuzz" "TARGETS=${PROJECT_BINARY_DIR}/targets"
                    "ROOT=${PROJECT_SOURCE_DIR}" "BACKEND=${test_BACKEND}")
    # Processes that start CUDA at once wait for each other, so a test on a GPU slows down with its neighbours.
    set(seconds 300)
    if(test_BACKEND STREQUAL gpu)
        set(seconds 900)
    endif()
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "shell;${test_BACKEND}"
                                            SKIP_RETURN_CODE 77 TIMEOUT ${seconds})
endfunction()

# lanefuzz_ptx(NAME SOURCE nvcc_flag...): makes NAME.ptx in the current build folder.
function(lanefuzz_ptx name source)
    add_custom_command(OUTPUT ${name}.ptx DEPENDS ${source} VERBATIM
                       COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -ptx ${ARGN} -o ${name}.ptx
                               "${CMAKE_CURRENT_SOURCE_DIR}/${source}")
endfunction()

# lanefuzz_test_program(NAME SOURCE file [DEPENDS file...]): the CMake target program_NAME makes NAME in the current
# build folder, by nvcc alone. A sanitized lanefuzz needs the sanitizers' runtime in the program.
function(lanefuzz_test_program name)
    cmake_parse_arguments(PARSE_ARGV 1 program "" "SOURCE" "DEPENDS")
    if(LANEFUZZ_SANITIZE)
        set(sanitize -Xcompiler=-fsanitize=address -Xcompiler=-fsanitize=undefined)
    endif()
    add_custom_command(OUTPUT ${name} DEPENDS ${program_SOURCE} ${program_DEPENDS} VERBATIM
        COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -g -lineinfo "-I${PROJECT_SOURCE_DIR}/fuzz/include" -c -o ${name}.o
                "${CMAKE_CURRENT_SOURCE_DIR}/${program_SOURCE}"
        COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" ${sanitize} -o ${name} ${name}.o)
    add_custom_target(program_${name} ALL DEPENDS ${name})
endfunction()
