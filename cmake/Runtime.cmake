# Gathers what `lanefuzz build` links into targets, and lays the build tree out as an installation is, so that
# the program finds its files in the same way in both.

set(private_folder "${PROJECT_BINARY_DIR}/lib/lanefuzz")
file(MAKE_DIRECTORY "${private_folder}" "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK bin/lanefuzz "${PROJECT_BINARY_DIR}/lanefuzz" SYMBOLIC)
foreach(header lanefuzz.h lanefuzz_pool.h)
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/fuzz/include/${header}" "${PROJECT_BINARY_DIR}/include/${header}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/fuzz/cli/build/glue.h" "${private_folder}/glue.h" SYMBOLIC)
set_target_properties(lanefuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_executable(lanefuzz::lanefuzz ALIAS lanefuzz)

set_target_properties(lanefuzz_mutator PROPERTIES PREFIX "" OUTPUT_NAME mutator
                                                  LIBRARY_OUTPUT_DIRECTORY "${private_folder}")
add_dependencies(lanefuzz lanefuzz_mutator)

# One object whose hidden names are made local, so that none can collide with a name of the user's.
list(TRANSFORM runtime_layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
add_custom_command(OUTPUT "${private_folder}/runtime.o"
    COMMAND "${CMAKE_LINKER}" -r -T "${PROJECT_SOURCE_DIR}/cmake/runtime.ld" --force-group-allocation
            --whole-archive ${archives} -o merged.o
    COMMAND "${CMAKE_OBJCOPY}" --localize-hidden merged.o "${private_folder}/runtime.o"
    DEPENDS ${runtime_layers} "${PROJECT_SOURCE_DIR}/cmake/runtime.ld"
    BYPRODUCTS merged.o
    COMMENT "Merging the runtime of targets"
    VERBATIM)
add_custom_target(lanefuzz_runtime ALL DEPENDS "${private_folder}/runtime.o")
set_property(GLOBAL PROPERTY LANEFUZZ_RUNTIME_TARGETS lanefuzz_runtime "${private_folder}/runtime.o")

# Any process may load it, sanitized or not.
add_library(lanefuzz_driver SHARED fuzz/intercept/driver/stand_in.c)
target_include_directories(lanefuzz_driver PRIVATE fuzz "${driver_names_folder}")
target_compile_options(lanefuzz_driver PRIVATE -fno-sanitize=all)
target_link_libraries(lanefuzz_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_options(lanefuzz_driver PRIVATE -fno-sanitize=all)
set_target_properties(lanefuzz_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                                 LIBRARY_OUTPUT_DIRECTORY "${private_folder}/driver")
add_dependencies(lanefuzz lanefuzz_driver)

# The nvcc flags that link the runtime's own dependencies, wherever this build found them.
set(link_flags -linih -ljansson -lgomp -lm -ldl -lrt -lpthread)
set(libraries "${inih_LIBRARY}" "${jansson_LIBRARY}" "${fftw_LIBRARY}" "${openblas_LIBRARY}")
list(FILTER libraries EXCLUDE REGEX "-NOTFOUND$")
foreach(library IN LISTS libraries)
    cmake_path(GET library PARENT_PATH folder)
    if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
        list(APPEND link_flags "-L${folder}" "-Xlinker=-rpath=${folder}")
    endif()
endforeach()
if(LANEFUZZ_SANITIZE)
    list(APPEND link_flags -Xcompiler=-fsanitize=address -Xcompiler=-fsanitize=undefined)
endif()
list(REMOVE_DUPLICATES link_flags)
list(JOIN link_flags "\",\"" link_flags)
set_source_files_properties(fuzz/cli/build/link.c TARGET_DIRECTORY lanefuzz
                            PROPERTIES COMPILE_DEFINITIONS "LANEFUZZ_RUNTIME_LINK_FLAGS=\"${link_flags}\"")
