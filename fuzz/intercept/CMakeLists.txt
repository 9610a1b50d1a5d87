lanefuzz_layer(
    intercept
    SOURCES intercept.c process.c shared_object.c
            runtime/call.c runtime/copies.c runtime/graph_nodes.c runtime/graphs.c runtime/kernels.c
            runtime/memory.c runtime/properties.c runtime/transfers.c
            runtime/queries.c runtime/registration.c runtime/streams.c runtime/textures.c
            cufft/execution.c cufft/libraries.c cufft/planning.c cufft/plans.c cufft/stand_in.c cufft/transform.c
    USES lanefuzz_device)
# cuFFT and FFTW are opened on first use, so only their headers are needed here.
target_include_directories(lanefuzz_intercept SYSTEM PRIVATE "${fftw_INCLUDE_DIR}")
