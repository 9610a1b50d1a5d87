add_executable(stand_in stand_in.c)
target_link_libraries(stand_in PRIVATE lanefuzz_protocol)
set_target_properties(stand_in PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
add_custom_command(TARGET stand_in POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E create_symlink stand_in "$<TARGET_FILE:stand_in>-variants"
    COMMAND "${CMAKE_COMMAND}" -E create_symlink stand_in "$<TARGET_FILE:stand_in>-variants.debug")
lanefuzz_unit_test(reproduce SOURCES reproduce.c USES lanefuzz_campaign)
set_tests_properties(reproduce PROPERTIES WORKING_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
add_dependencies(test_reproduce stand_in)

# The test is linked with it, so dlopen finds it in place of any real driver.
add_library(stand_in_driver SHARED stand_in_driver.c)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
lanefuzz_unit_test(mps SOURCES mps.c USES lanefuzz_campaign -Wl,--no-as-needed stand_in_driver)

lanefuzz_test_target(changing SOURCES changing.cu)
add_library(user_library MODULE library.c)
lanefuzz_shell_test(campaign_stale SCRIPT stale.sh ARGS $<TARGET_FILE:user_library>)
lanefuzz_shell_test(campaign_unchecked SCRIPT unchecked.sh)
lanefuzz_shell_test(campaign_devices.gpu SCRIPT devices.sh BACKEND gpu)
