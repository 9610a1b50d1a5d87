# `cmake --install` and `cpack`. The program finds its files from where it lies, so the folders are fixed.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(lanefuzzConfigVersion.cmake COMPATIBILITY SameMajorVersion)

add_custom_command(OUTPUT lanefuzz.1
    COMMAND "${CMAKE_COMMAND}" -D "PROGRAM=$<TARGET_FILE:lanefuzz>" -D "VERSION=${PROJECT_VERSION}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake"
    DEPENDS lanefuzz manual.cmake lanefuzz.1.in
    VERBATIM)
add_custom_target(lanefuzz_installed_files ALL DEPENDS lanefuzz.1)
add_dependencies(lanefuzz_installed_files lanefuzz_runtime lanefuzz_preload lanefuzz_checker
                 lanefuzz_program_target lanefuzz_python lanefuzz_python_target)

set_target_properties(lanefuzz lanefuzz_mutator PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
    # From site-packages/lanefuzz/installation/lib/lanefuzz to NVIDIA's wheels of the runtime and the Sanitizer API.
    set(wheels "$ORIGIN/../../../../nvidia/cu${CUDAToolkit_VERSION_MAJOR}")
    set_target_properties(lanefuzz_python lanefuzz_checker PROPERTIES
                          INSTALL_RPATH "${wheels}/lib;${wheels}/compute-sanitizer")
endif()
install(TARGETS lanefuzz EXPORT lanefuzz DESTINATION bin)
install(TARGETS lanefuzz_mutator lanefuzz_preload lanefuzz_checker DESTINATION lib/lanefuzz)
install(TARGETS lanefuzz_driver DESTINATION lib/lanefuzz/driver)
install(TARGETS lanefuzz_python lanefuzz_python_target DESTINATION lib/lanefuzz)
install(DIRECTORY ../fuzz/python/ DESTINATION lib/lanefuzz/python PATTERN __pycache__ EXCLUDE)
install(FILES "${private_folder}/runtime.o" ../fuzz/cli/build/glue.h DESTINATION lib/lanefuzz)
install(PROGRAMS "${private_folder}/program-target" DESTINATION lib/lanefuzz)
install(FILES ../fuzz/include/lanefuzz.h ../fuzz/include/lanefuzz_pool.h DESTINATION include)
install(EXPORT lanefuzz NAMESPACE lanefuzz:: FILE Program.cmake DESTINATION lib/cmake/lanefuzz)
install(FILES lanefuzzConfig.cmake ../cmake/AddTarget.cmake ../cmake/RecordLink.cmake
              "${CMAKE_CURRENT_BINARY_DIR}/lanefuzzConfigVersion.cmake"
        DESTINATION lib/cmake/lanefuzz)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/lanefuzz.1" DESTINATION share/man/man1)
install(FILES completion.bash RENAME lanefuzz DESTINATION share/bash-completion/completions)
install(DIRECTORY ../docs/ DESTINATION share/doc/lanefuzz OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The lanefuzz developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE cuda${CUDAToolkit_VERSION_MAJOR})
# Targets are linked on the user's machine, which takes a compiler and the libraries' -dev packages.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "afl++ (>= 4.04), binutils, g++, libfftw3-dev, libinih-dev, libjansson-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS cuda-toolkit-${CUDAToolkit_VERSION_MAJOR})
include(CPack)
