# What scripts/bench runs. None of it is built by default.
add_custom_target(bench)

add_custom_command(OUTPUT executor.ptx DEPENDS executor.cu VERBATIM
                   COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -ptx -arch=sm_90a -o executor.ptx
                           "${CMAKE_CURRENT_SOURCE_DIR}/executor.cu")
add_executable(executor_bench EXCLUDE_FROM_ALL executor.c executor.ptx)
set_target_properties(executor_bench PROPERTIES OUTPUT_NAME executor)
target_include_directories(executor_bench PRIVATE ..)
target_compile_options(executor_bench PRIVATE -O2)
target_link_libraries(executor_bench PRIVATE lanefuzz_executor)
add_dependencies(bench executor_bench)

foreach(form "" -fixed)
    string(REPLACE -fixed -DFIXED flags "${form}")
    lanefuzz_test_target(sized-window${form} SOURCES sized_window.cu ../../reference/window.c FLAGS ${flags}
                         EXCLUDE_FROM_ALL)
    add_dependencies(bench target_sized-window${form} target_window${form})
endforeach()

# The baselines are built by nvcc alone, as their users would build them.
function(lanefuzz_plain_program name)
    cmake_parse_arguments(PARSE_ARGV 1 plain "" "" "SOURCES;LIBRARIES;FLAGS")
    list(TRANSFORM plain_LIBRARIES REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
    set(program "${PROJECT_BINARY_DIR}/targets/${name}")
    add_custom_command(OUTPUT "${program}"
        COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -O2 -lineinfo -arch=native -I "${PROJECT_SOURCE_DIR}/fuzz/include"
                -o "${program}" ${plain_SOURCES} ${archives} ${plain_FLAGS}
        DEPENDS ${plain_SOURCES} ${plain_LIBRARIES}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        VERBATIM)
    add_custom_target(target_${name} DEPENDS "${program}")
    add_dependencies(baselines target_${name})
endfunction()

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
find_program(AFL_FUZZ afl-fuzz)
cmake_path(GET AFL_FUZZ PARENT_PATH afl_folder)
find_file(AFL_RUNTIME afl-compiler-rt.o HINTS ENV AFL_PATH "${afl_folder}" PATH_SUFFIXES ../lib/afl ../lib64/afl)
add_custom_target(baselines)
lanefuzz_plain_program(plain-harness SOURCES plain_window.cu ../../reference/window.c FLAGS "${AFL_RUNTIME}")
add_dependencies(bench target_plain-harness)

set(with_ptx -gencode arch=compute_80,code=compute_80) # which "native" leaves out
lanefuzz_plain_program(row-energy-fixed SOURCES row_energy.cu FLAGS -g -DFIXED ${with_ptx})
add_dependencies(bench target_row-energy-fixed)

if(cublas_INCLUDE_DIR)
    lanefuzz_plain_program(workloads SOURCES workloads.cu
                           FLAGS ${with_ptx} -lcublas -Xlinker=-rpath=${CUDAToolkit_LIBRARY_DIR})
    add_dependencies(bench target_workloads)
endif()

add_library(plain_api STATIC EXCLUDE_FROM_ALL plain_api.c)
target_link_libraries(plain_api PRIVATE lanefuzz_oracle)
file(GLOB bugs ../cases/bugs/*.cu)
foreach(source IN LISTS bugs)
    cmake_path(GET source STEM name)
    lanefuzz_plain_program(plain-${name} SOURCES "${source}" LIBRARIES plain_api lanefuzz_oracle lanefuzz_base
                           FLAGS -lgomp -Xlinker=--as-needed -lcufft -Xlinker=-rpath=${CUDAToolkit_LIBRARY_DIR})
endforeach()

lanefuzz_ptx(overhead overhead.cu)
add_executable(overhead EXCLUDE_FROM_ALL overhead.c overhead.ptx)
target_link_libraries(overhead PRIVATE ptx_runner_gpu)
# Otherwise it would find the toolkit's stub of the driver.
set_target_properties(overhead PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(bench overhead)
