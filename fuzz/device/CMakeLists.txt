lanefuzz_layer(
    device
    SOURCES allocations.c arguments.c device.c fatbin.c faults.c launch.c memory.c modules.c names.c queries.c report.c
            library.c library_call.c peers.c pieces.c slots.c snapshot.c streams.c tensor_layout.c tensor_maps.c textures.c transfer.c
            graphs/building.c graphs/capture.c graphs/executable.c graphs/nodes.c graphs/replay.c
            cpu/cpu.c cpu/host_access.c cpu/host_races.c cpu/kernels.c cpu/memory.c cpu/model.c cpu/operations.c
            cpu/poison.c cpu/polling.c
            cpu/peers.c cpu/stand_in.c cpu/streams.c cpu/suppressing.c cpu/tensor_maps.c cpu/textures.c cpu/timelines.c cpu/work.c
            gpu/batch.c gpu/closed_graphs.c gpu/control.c gpu/copy_kernel.c gpu/driver.c gpu/gpu.c gpu/in_flight.c
            gpu/kernels.c gpu/mappings.c gpu/memory.c gpu/order.c gpu/patches.c gpu/redzones.c gpu/staging.c
    USES lanefuzz_case lanefuzz_ptx lanefuzz_executor stdc++) # for its demangler
target_include_directories(lanefuzz_device SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

set(patches "${CMAKE_CURRENT_BINARY_DIR}/patches.fatbin")
add_custom_command(OUTPUT "${patches}" DEPENDS gpu/patches.cu gpu/patch_fault.h ../ptx/control.h ../ptx/slots.h VERBATIM
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --fatbin --compile-as-tools-patch -arch=all -Wno-deprecated-gpu-targets
            "-I${PROJECT_SOURCE_DIR}/fuzz" -o "${patches}" "${CMAKE_CURRENT_SOURCE_DIR}/gpu/patches.cu")
set_source_files_properties(gpu/patches.c PROPERTIES OBJECT_DEPENDS "${patches}" COMPILE_DEFINITIONS
                            "LANEFUZZ_PATCHES=\"${patches}\";LANEFUZZ_SANITIZER_FOLDER=\"${sanitizer_FOLDER}\"")
