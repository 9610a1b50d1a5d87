# Finds each library through CMAKE_PREFIX_PATH, so that any of them may live in any prefix.

# All at once, so that one command mends whatever is missing.
function(lanefuzz_require)
    set(missing "")
    while(ARGN)
        list(POP_FRONT ARGN find variable file package)
        cmake_language(CALL find_${find} ${variable} ${file})
        if(NOT ${variable})
            list(APPEND missing ${package})
        endif()
    endwhile()
    if(missing)
        list(JOIN missing " " missing)
        message(FATAL_ERROR "lanefuzz needs more of the system's packages. On Debian and Ubuntu:\n"
                            "  sudo apt-get install ${missing}\n")
    endif()
endfunction()

function(lanefuzz_find_library name header library)
    find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
    find_library(${name}_LIBRARY ${library} REQUIRED)
    add_library(${name} UNKNOWN IMPORTED)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}"
                                             INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

lanefuzz_require(program afl_fuzz afl-fuzz afl++
                 program cxx_for_nvcc g++ g++
                 path inih_INCLUDE_DIR ini.h libinih-dev
                 path jansson_INCLUDE_DIR jansson.h libjansson-dev
                 path fftw_INCLUDE_DIR fftw3.h libfftw3-dev)
find_package(CUDAToolkit 12 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
lanefuzz_find_library(inih ini.h inih)
lanefuzz_find_library(jansson jansson.h jansson)
lanefuzz_find_library(fftw fftw3.h fftw3)

# lanefuzz builds without these. Only a target that calls cuBLAS opens OpenBLAS, and only on the executor.
find_path(cublas_INCLUDE_DIR cublas_v2.h PATHS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_MATH_INCLUDE_DIR} NO_DEFAULT_PATH)
find_path(cusparse_INCLUDE_DIR cusparse.h PATHS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_MATH_INCLUDE_DIR} NO_DEFAULT_PATH)
find_library(openblas_LIBRARY NAMES libopenblas.so.0 PATH_SUFFIXES openblas-serial openblas-pthread)
# Only a GPU uses NVIDIA's Sanitizer API, for kernels that have no PTX.
find_path(sanitizer_FOLDER libsanitizer-public.so NO_DEFAULT_PATH
          PATHS "${CUDAToolkit_BIN_DIR}/../compute-sanitizer" "${CUDAToolkit_LIBRARY_DIR}"
                "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
if(NOT sanitizer_FOLDER)
    set(sanitizer_FOLDER /usr/local/cuda/compute-sanitizer) # where another machine may have it
endif()
