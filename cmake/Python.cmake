# The files through which lanefuzz runs a Python file as a target. Building them takes no Python.

file(REAL_PATH "${afl_fuzz}" afl_folder)
cmake_path(GET afl_folder PARENT_PATH afl_folder)
find_file(afl_runtime afl-compiler-rt.o REQUIRED NO_DEFAULT_PATH
          PATHS ENV AFL_PATH "${afl_folder}/../lib/afl" "${afl_folder}/../lib64/afl" "${afl_folder}")

list(APPEND python_sources calls.c forks.c libraries.c memory.c process.c stand_ins.c tensors.c ../checker/runtimes.c
                           ../preload/nvrtc.c ../preload/redirect.c)
list(TRANSFORM python_sources PREPEND "${harness}/python/")
add_library(lanefuzz_python MODULE ${python_sources})
target_link_libraries(lanefuzz_python PRIVATE -Wl,--whole-archive lanefuzz_intercept -Wl,--no-whole-archive
                                              lanefuzz_harness "${afl_runtime}" CUDA::cudart)
link_real_calls(lanefuzz_python lanefuzz_intercept lanefuzz_harness)
# The sandbox is to take all of the library for lanefuzz's own code, and none for the target's.
target_link_options(lanefuzz_python PRIVATE
    LINKER:--defsym=__executable_start=_init,--defsym=lanefuzz_text_begin=_init
    LINKER:--defsym=lanefuzz_text_end=_fini)
set_target_properties(lanefuzz_python PROPERTIES PREFIX "" OUTPUT_NAME python INSTALL_RPATH_USE_LINK_PATH ON
                                                 LIBRARY_OUTPUT_DIRECTORY "${private_folder}")

add_executable(lanefuzz_python_target "${harness}/python/launcher.c")
target_link_libraries(lanefuzz_python_target PRIVATE lanefuzz_base)
set_target_properties(lanefuzz_python_target PROPERTIES OUTPUT_NAME python-target INSTALL_RPATH_USE_LINK_PATH ON
                                                        RUNTIME_OUTPUT_DIRECTORY "${private_folder}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/fuzz/python" "${private_folder}/python" SYMBOLIC)
