# A user's project whose kernels are in libraries, each built from stage.cu in another way.
cmake_minimum_required(VERSION 3.22)
project(stages LANGUAGES CUDA)
include("${LANEFUZZ_ROOT}/cmake/AddTarget.cmake")
add_executable(lanefuzz::lanefuzz IMPORTED)
set_target_properties(lanefuzz::lanefuzz PROPERTIES IMPORTED_LOCATION "${LANEFUZZ}")

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE include)
target_compile_definitions(settings INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:BLOCK=32>)

function(add_stage name kind)
    add_library(${name} ${kind} stage.cu)
    target_compile_definitions(${name} PRIVATE STAGE=${name})
    target_compile_options(${name} PRIVATE -lineinfo -Xfatbin=-compress-all)
    target_link_libraries(${name} PUBLIC settings)
endfunction()

add_stage(archived STATIC)
add_stage(separable STATIC)
add_stage(shared SHARED)
add_stage(indirect SHARED)
set_target_properties(separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
set_target_properties(shared PROPERTIES VERSION 1.2.3 SOVERSION 1)
set_target_properties(indirect PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

lanefuzz_add_target(stages SOURCES target.cu LIBRARIES archived shared)

target_link_libraries(archived PRIVATE separable)
target_link_libraries(shared PRIVATE indirect)
target_compile_definitions(archived PRIVATE NEXT=separable)
target_compile_definitions(shared PRIVATE NEXT=indirect)
