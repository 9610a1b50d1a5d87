# Built by nvcc alone. A sanitized lanefuzz needs the sanitizers' runtime in the program.
set(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}" -g -lineinfo)
if(LANEFUZZ_SANITIZE)
    set(sanitize -Xcompiler=-fsanitize=address -Xcompiler=-fsanitize=undefined)
endif()
set(here "${CMAKE_CURRENT_SOURCE_DIR}")
add_custom_command(OUTPUT scenes scenes-shared scenes-stripped plugin.so system_atomics VERBATIM
    DEPENDS scenes.cu plugin.cu system_atomics.cu
    COMMAND ${nvcc} -c "${here}/scenes.cu"
    COMMAND ${nvcc} ${sanitize} -o scenes scenes.o
    COMMAND ${nvcc} ${sanitize} -o scenes-shared scenes.o -cudart shared "-Xlinker=-rpath=${CUDAToolkit_LIBRARY_DIR}"
    COMMAND "${CMAKE_STRIP}" -o scenes-stripped scenes
    COMMAND ${nvcc} ${sanitize} -o system_atomics "${here}/system_atomics.cu"
    COMMAND ${nvcc} -shared -Xcompiler -fPIC -o plugin.so "${here}/plugin.cu")
add_custom_target(programs ALL DEPENDS scenes)

lanefuzz_shell_test(programs.run SCRIPT run.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)
lanefuzz_shell_test(programs.process SCRIPT process.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}")
lanefuzz_shell_test(programs.fuzz SCRIPT fuzz.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)
lanefuzz_shell_test(programs.arguments SCRIPT arguments.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}")

# Both link the stand-in, as they would the toolkit's stub. Neither has its folder as a run path.
set(kernels "${here}/driver_kernels.cu")
set(link_driver "-L$<TARGET_FILE_DIR:lanefuzz_driver>" -lcuda)
add_custom_command(OUTPUT driver driver_kernels.ptx driver_kernels.fatbin driver_kernels.cubin driver_kernels.lines.cubin
    DEPENDS driver.c driver_kernels.cu lanefuzz_driver VERBATIM
    COMMAND ${nvcc} ${sanitize} -cudart none -o driver "${here}/driver.c" ${link_driver} -ldl
    COMMAND ${nvcc} -ptx -o driver_kernels.ptx "${kernels}"
    COMMAND ${nvcc} -fatbin -o driver_kernels.fatbin "${kernels}"
    COMMAND ${nvcc} -cubin -o driver_kernels.lines.cubin "${kernels}"
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -cubin -o driver_kernels.cubin "${kernels}")
add_custom_target(driver_programs ALL DEPENDS driver)
lanefuzz_shell_test(programs.driver SCRIPT driver.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)

if(TARGET CUDA::nvrtc)
    add_custom_command(OUTPUT mixed DEPENDS mixed.cu lanefuzz_driver VERBATIM
        COMMAND ${nvcc} ${sanitize} -o mixed "${here}/mixed.cu" ${link_driver} -lnvrtc
                "-Xlinker=-rpath=${CUDAToolkit_LIBRARY_DIR}")
    add_custom_target(mixed_program ALL DEPENDS mixed)
    lanefuzz_test_target(compiled SOURCES mixed.cu FLAGS -DAS_TARGET)
    lanefuzz_shell_test(programs.mixed SCRIPT mixed.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)
endif()
