lanefuzz_unit_test(refusals SOURCES refusals.c USES lanefuzz_arithmetic)

add_executable(test_conformance answers.c conformance.c families.c forms.c hardware.c matrices.c operands.c
                                warpgroups.c)
target_include_directories(test_conformance PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_include_directories(test_conformance SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(test_conformance PRIVATE lanefuzz_executor jansson ${CMAKE_DL_LIBS})

add_test(NAME conformance.recorded COMMAND test_conformance recorded "${CMAKE_CURRENT_SOURCE_DIR}/answers.json")
add_test(NAME conformance.gpu COMMAND test_conformance gpu)
set_tests_properties(conformance.recorded PROPERTIES LABELS unit TIMEOUT 300)
set_tests_properties(conformance.gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 300)
