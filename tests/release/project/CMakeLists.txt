# A project written against release 0.1.0, with every argument of its CMake function.
cmake_minimum_required(VERSION 3.22)
project(written_for_the_release LANGUAGES NONE)
find_package(lanefuzz 0.1 REQUIRED)
enable_testing()

lanefuzz_add_target(usual SOURCES ../api.c ../increment.ptx OBJECTS "${CMAKE_BINARY_DIR}/objects" CORPUS corpus)
lanefuzz_add_target(unusual SOURCES ../api.c ../increment.ptx FLAGS -DFLAG_OF_THE_PROJECT VARIANTS
                    OUTPUT elsewhere/program EXCLUDE_FROM_ALL)
add_test(NAME version COMMAND lanefuzz::lanefuzz --version)
