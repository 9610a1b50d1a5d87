add_library(ptx_rig STATIC rig.c)
target_include_directories(ptx_rig PUBLIC ..)
target_link_libraries(ptx_rig PUBLIC lanefuzz_ptx)

find_library(DEVICE_RUNTIME cudadevrt HINTS "${CUDAToolkit_LIBRARY_DIR}" REQUIRED)
add_library(ptx_runner_gpu OBJECT runner_gpu.c)
target_compile_definitions(ptx_runner_gpu PRIVATE "DEVICE_RUNTIME=\"${DEVICE_RUNTIME}\"")
target_link_libraries(ptx_runner_gpu PUBLIC ptx_rig CUDA::cuda_driver)

lanefuzz_ptx(checked checked.cu -arch=sm_80 -lineinfo)
lanefuzz_ptx(checked_debug checked.cu -arch=sm_80 -G)
lanefuzz_ptx(hopper hopper.cu -arch=sm_90)
lanefuzz_ptx(hopper_clusters hopper.cu -arch=sm_90 -DCLUSTERS)
lanefuzz_ptx(linked_first linked.cu -rdc=true)
lanefuzz_ptx(linked_second linked.cu -rdc=true -DSECOND)
lanefuzz_ptx(features features.cu -lineinfo)
lanefuzz_ptx(features_debug features.cu -arch=sm_90 -G -rdc=true)
add_custom_target(ptx_samples DEPENDS checked.ptx checked_debug.ptx linked_first.ptx linked_second.ptx
                                      features.ptx features_debug.ptx hopper.ptx hopper_clusters.ptx)

foreach(name instrumented loops)
    lanefuzz_unit_test(${name} SOURCES ${name}.c runner_cpu.c USES ptx_rig lanefuzz_executor)
    set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

    add_executable(test_${name}_gpu ${name}.c)
    target_link_libraries(test_${name}_gpu PRIVATE cmocka ptx_runner_gpu)
    # Otherwise it would find the toolkit's stub of the driver.
    set_target_properties(test_${name}_gpu PROPERTIES SKIP_BUILD_RPATH ON)
    lanefuzz_shell_test(${name}.gpu SCRIPT on_gpu.sh BACKEND gpu ARGS $<TARGET_FILE:test_${name}_gpu>)
endforeach()
add_dependencies(test_instrumented ptx_samples)
add_dependencies(test_instrumented_gpu ptx_samples)

configure_file(dialects.ptx . COPYONLY)
lanefuzz_unit_test(ptx_parser SOURCES parser.c USES lanefuzz_ptx)
add_dependencies(test_ptx_parser ptx_samples)
set_tests_properties(ptx_parser PROPERTIES WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

find_program(PTXAS ptxas HINTS "${CUDAToolkit_BIN_DIR}" REQUIRED)
add_executable(rewrite rewrite.c)
add_dependencies(rewrite ptx_samples)
target_link_libraries(rewrite PRIVATE lanefuzz_ptx)
lanefuzz_shell_test(ptx_assembles SCRIPT assemble.sh ARGS $<TARGET_FILE:rewrite> "${PTXAS}")
