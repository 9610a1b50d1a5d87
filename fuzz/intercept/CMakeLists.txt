lanefuzz_layer(
    intercept
    SOURCES families.c host_lines.c intercept.c loaded_object.c pools.c process.c users_libraries.c
            libraries/foreign_calls.c libraries/library.c libraries/shared_object.c libraries/work.c
            runtime/call.c runtime/clusters.c
            runtime/copies.c runtime/graph_nodes.c runtime/graphs.c runtime/kernels.c
            runtime/memory.c runtime/peers.c runtime/properties.c runtime/transfers.c
            runtime/queries.c runtime/registration.c runtime/streams.c runtime/textures.c
            driver/call.c driver/contexts.c driver/copies.c driver/cubins.c driver/devices.c driver/entry_points.c
            driver/gpu_contexts.c driver/images.c driver/kernels.c driver/links.c driver/memory.c driver/modules.c driver/streams.c
            driver/table.c driver/tensor_maps.c driver/textures.c
            cufft/execution.c cufft/libraries.c cufft/planning.c cufft/plans.c cufft/stand_in.c cufft/transform.c
    USES lanefuzz_device)
# cuFFT and FFTW are opened on first use, so only their headers are needed here.
target_include_directories(lanefuzz_intercept SYSTEM PRIVATE "${fftw_INCLUDE_DIR}")
target_include_directories(lanefuzz_intercept PRIVATE "${driver_names_folder}")

# A toolkit may come without these two. Their calls are then foreign, as those of other libraries are.
if(cublas_INCLUDE_DIR)
    target_sources(lanefuzz_intercept PRIVATE cublas/handles.c cublas/matrices.c cublas/stand_in.c cublas/vectors.c)
    target_include_directories(lanefuzz_intercept SYSTEM PRIVATE "${cublas_INCLUDE_DIR}")
endif()
if(cusparse_INCLUDE_DIR)
    target_sources(lanefuzz_intercept PRIVATE cusparse/descriptors.c cusparse/operations.c cusparse/stand_in.c)
    target_include_directories(lanefuzz_intercept SYSTEM PRIVATE "${cusparse_INCLUDE_DIR}")
endif()
