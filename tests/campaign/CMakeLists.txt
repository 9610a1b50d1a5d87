add_executable(stand_in stand_in.c)
target_link_libraries(stand_in PRIVATE lanefuzz_protocol)
set_target_properties(stand_in PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
add_custom_command(TARGET stand_in POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E create_symlink stand_in "$<TARGET_FILE:stand_in>-variants"
    COMMAND "${CMAKE_COMMAND}" -E create_symlink stand_in "$<TARGET_FILE:stand_in>-variants.debug")
lanefuzz_unit_test(reproduce SOURCES reproduce.c USES lanefuzz_campaign)
set_tests_properties(reproduce PROPERTIES WORKING_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
add_dependencies(test_reproduce stand_in)
