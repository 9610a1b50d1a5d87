foreach(name runtime host_races graphs textures)
    lanefuzz_test_target(${name} SOURCES ${name}.cu)
    lanefuzz_shell_test(${name} SCRIPT verdicts.sh ARGS ${name} EACH_BACKEND)
endforeach()
lanefuzz_shell_test(graphs.lifetime SCRIPT graphs.sh EACH_BACKEND)

lanefuzz_test_target(architecture SOURCES architecture.cu FLAGS -arch=sm_86)
lanefuzz_shell_test(architecture SCRIPT architecture.sh)

lanefuzz_test_target(foreign SOURCES foreign.cu FLAGS --default-stream per-thread)
lanefuzz_shell_test(foreign SCRIPT foreign.sh EACH_BACKEND)

lanefuzz_test_target(gpu_only SOURCES gpu_only.cu)
lanefuzz_shell_test(gpu_only SCRIPT gpu_only.sh EACH_BACKEND)

add_executable(test_device device.c)
target_include_directories(test_device PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(test_device PRIVATE cmocka lanefuzz_device)
lanefuzz_shell_test(device SCRIPT device.sh ARGS $<TARGET_FILE:test_device> EACH_BACKEND)

add_executable(test_batch batch.c)
target_include_directories(test_batch PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(test_batch PRIVATE cmocka lanefuzz_device)
lanefuzz_shell_test(batch SCRIPT batch.sh ARGS $<TARGET_FILE:test_batch> EACH_BACKEND)
