# For `pip install`: takes the toolkit from NVIDIA's wheels, unless CUDAToolkit_ROOT names another.

if(CUDAToolkit_ROOT)
    return()
endif()

execute_process(COMMAND "${Python_EXECUTABLE}" -c
                "import importlib.metadata as m; print(m.distribution('nvidia-cuda-nvcc').locate_file('nvidia/cu13'))"
                OUTPUT_VARIABLE toolkit_of_wheels OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(CUDAToolkit_ROOT "${toolkit_of_wheels}")

# The wheels have no libcudart.so, and no lib64, where their nvcc looks. They also go when the build is over, and
# CMake keeps a folder of the build tree out of the installed files' search paths.
set(links "${PROJECT_BINARY_DIR}/toolkit-links")
file(MAKE_DIRECTORY "${links}")
foreach(name libcudart.so libcudart.so.13)
    file(CREATE_LINK "${toolkit_of_wheels}/lib/libcudart.so.13" "${links}/${name}" SYMBOLIC)
endforeach()
set(CUDA_CUDART "${links}/libcudart.so" CACHE FILEPATH "")
set(CUDA_cudart_LIBRARY "${links}/libcudart.so" CACHE FILEPATH "")
set(toolkit_link_flags "-L${toolkit_of_wheels}/lib")
