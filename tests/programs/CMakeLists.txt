# Built by nvcc alone. A sanitized lanefuzz needs the sanitizers' runtime in the program.
set(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}" -g -lineinfo)
if(LANEFUZZ_SANITIZE)
    set(sanitize -Xcompiler=-fsanitize=address -Xcompiler=-fsanitize=undefined)
endif()
set(here "${CMAKE_CURRENT_SOURCE_DIR}")
add_custom_command(OUTPUT scenes scenes-shared scenes-stripped plugin.so DEPENDS scenes.cu plugin.cu VERBATIM
    COMMAND ${nvcc} -c "${here}/scenes.cu"
    COMMAND ${nvcc} ${sanitize} -o scenes scenes.o
    COMMAND ${nvcc} ${sanitize} -o scenes-shared scenes.o -cudart shared "-Xlinker=-rpath=${CUDAToolkit_LIBRARY_DIR}"
    COMMAND "${CMAKE_STRIP}" -o scenes-stripped scenes
    COMMAND ${nvcc} -shared -Xcompiler -fPIC -o plugin.so "${here}/plugin.cu")
add_custom_target(programs ALL DEPENDS scenes)

lanefuzz_shell_test(programs.run SCRIPT run.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)
lanefuzz_shell_test(programs.process SCRIPT process.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}")
lanefuzz_shell_test(programs.fuzz SCRIPT fuzz.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}" EACH_BACKEND)
lanefuzz_shell_test(programs.arguments SCRIPT arguments.sh ARGS "${CMAKE_CURRENT_BINARY_DIR}")
