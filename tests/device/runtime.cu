// Launchers that use, and misuse, the CUDA runtime. The comment over each target is its verdict, with a line
// of the output as an extended regular expression.
#include <lanefuzz.h>

#include <thread>
#include <vector>

enum { COUNT = 64, BYTES = COUNT * sizeof(int) };

__constant__ int table[4];
__device__ int counter;
__managed__ int managed_total;

__global__ void add_one(int *values)
{
    values[threadIdx.x] += 1;
}

__global__ void use_variables(int *out)
{
    out[threadIdx.x] = table[threadIdx.x];
    atomicAdd(&counter, 1);
    atomicAdd(&managed_total, 2);
}

__global__ void __launch_bounds__(COUNT) bounded()
{
}

namespace filters
{
template <typename T> __global__ void shift(T *values, int by)
{
    values[(int)threadIdx.x + by] = 1;
}
} // namespace filters

static int *incremented_buffer()
{
    int *values = lf_inout(int, "values", COUNT);
    for (int i = 0; i < COUNT; i++)
        lf_host(values)[i] += 1;
    return values;
}

// verdict: pass
LF_TARGET(own_allocations)
{
    int *in = lf_input(int, "in", COUNT), *out = lf_output(int, "out", COUNT);
    int *on_device, *pinned, *managed, pageable[COUNT];
    cudaMalloc(&on_device, BYTES);
    cudaMallocHost(&pinned, BYTES);
    cudaMallocManaged(&managed, BYTES);

    cudaMemcpy(pageable, in, BYTES, cudaMemcpyDeviceToHost);
    cudaMemcpy(on_device, pageable, BYTES, cudaMemcpyHostToDevice);
    add_one<<<1, COUNT>>>(on_device);
    cudaMemcpy(pinned, on_device, BYTES, cudaMemcpyDeviceToHost);
    memcpy(managed, pinned, BYTES);
    add_one<<<1, COUNT>>>(managed);
    cudaMemcpy(out, managed, BYTES, cudaMemcpyDefault);
    lf_check(cudaFree(on_device) == cudaSuccess && cudaFreeHost(pinned) == cudaSuccess &&
                 cudaFree(managed) == cudaSuccess,
             "a free failed");
    for (int i = 0; i < COUNT; i++)
        lf_host(out)[i] = lf_host(in)[i] + 2;
}

// verdict: pass
LF_TARGET(overlapping_memsets)
{
    char *out = lf_output(char, "out", 100);
    for (int i = 0; i < 30; i++) {
        cudaMemset(out + 3 * i, i + 1, 7);
        memset(lf_host(out) + 3 * i, i + 1, 7);
    }
}

// verdict: pass
LF_TARGET(pitched_rows)
{
    enum { WIDTH = 5, ROWS = 3 };
    char *in = lf_input(char, "in", WIDTH *ROWS), *out = lf_output(char, "out", WIDTH *ROWS), *image;
    size_t pitch;
    cudaMallocPitch(&image, &pitch, WIDTH, ROWS);
    cudaMemcpy2D(image, pitch, in, WIDTH, WIDTH, ROWS, cudaMemcpyDeviceToDevice);
    cudaMemset2D(image, pitch, 7, 1, ROWS);
    cudaMemcpy2D(out, WIDTH, image, pitch, WIDTH, ROWS, cudaMemcpyDeviceToDevice);
    cudaFree(image);
    lf_check(cudaMallocPitch(&image, &pitch, (size_t)-4, ROWS) != cudaSuccess,
             "a negative width was allocated");
    cudaGetLastError();
    for (int i = 0; i < WIDTH * ROWS; i++)
        lf_host(out)[i] = i % WIDTH ? lf_host(in)[i] : (char)7;
}

// verdict: pass
LF_TARGET(growing_allocations)
{
    for (size_t bytes = 1 << 20; bytes <= 128 << 20; bytes *= 5) {
        char *memory, last = 0;
        cudaMalloc(&memory, bytes);
        cudaMemset(memory, 9, bytes);
        cudaMemcpy(&last, memory + bytes - 1, 1, cudaMemcpyDeviceToHost);
        lf_check(last == 9, "the last of %zu bytes is %d", bytes, last);
        cudaFree(memory);
    }
}

// verdict: pass
LF_TARGET(more_allocations_than_slots)
{
    int *values = incremented_buffer();
    for (int i = 0; i < 2000; i++) {
        void *memory;
        cudaMalloc(&memory, 1);
        cudaFree(memory);
    }
    add_one<<<1, COUNT>>>(values);
}

// verdict: pass
LF_TARGET(variables)
{
    int *out = lf_output(int, "out", 4), count = 0;
    const int entries[4] = {3, 1, 4, 1};
    cudaMemcpyToSymbol(table, entries, sizeof entries);
    cudaMemcpyToSymbol(counter, &count, sizeof count);
    managed_total = 0;
    use_variables<<<1, 4>>>(out);
    cudaMemcpyFromSymbol(&count, counter, sizeof count);
    lf_check(count == 4 && managed_total == 8, "counted %d and %d", count, managed_total);
    memcpy(lf_host(out), entries, sizeof entries);
}

static void add_on_two_streams(unsigned flags, bool wait)
{
    int *values = incremented_buffer();
    cudaStream_t stream;
    cudaEvent_t added;
    cudaStreamCreateWithFlags(&stream, flags);
    cudaEventCreate(&added);
    add_one<<<1, COUNT, 0, stream>>>(values);
    cudaEventRecord(added, stream);
    if (wait)
        cudaStreamWaitEvent(nullptr, added);
    add_one<<<1, COUNT>>>(values);
    cudaEventDestroy(added);
    cudaStreamDestroy(stream);
    for (int i = 0; i < COUNT; i++)
        lf_host(values)[i] += 1;
}

// verdict: pass
LF_TARGET(blocking_stream)
{
    add_on_two_streams(cudaStreamDefault, false);
}

// verdict: pass
LF_TARGET(awaited_stream)
{
    add_on_two_streams(cudaStreamNonBlocking, true);
}

// verdict: race .* of "values"
LF_TARGET(unawaited_stream)
{
    add_on_two_streams(cudaStreamNonBlocking, false);
}

// verdict: pass
LF_TARGET(queries)
{
    cudaFuncAttributes attributes;
    cudaDeviceProp properties;
    int blocks = 0, threads = 0;
    cudaFuncGetAttributes(&attributes, bounded);
    cudaGetDeviceProperties(&properties, 0);
    cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add_one, 256, 0);
    lf_check(properties.maxTexture2D[0] >= 65536 && properties.maxSurface3D[2] >= 4096,
             "textures have no size");
    lf_check(attributes.maxThreadsPerBlock == COUNT, "%d threads a block", attributes.maxThreadsPerBlock);
    lf_check(threads == properties.maxThreadsPerMultiProcessor && blocks == threads / 256, "%d blocks",
             blocks);

    char id[16] = "";
    unsigned domain, bus, slot;
    cudaDeviceGetPCIBusId(id, sizeof id, 0);
    lf_check(sscanf(id, "%x:%x:%x.0", &domain, &bus, &slot) == 3 && (int)bus == properties.pciBusID,
             "the bus id is '%s'", id);
}

// warning: failed-call cudaSetDevice failed with cudaErrorInvalidDevice
LF_TARGET(failed_call)
{
    cudaSetDevice(9);
    const cudaError_t first = cudaGetLastError(), second = cudaGetLastError();
    lf_check(first == cudaErrorInvalidDevice && second == cudaSuccess, "errors %d and %d", first, second);
}

// verdict: out-of-bounds write of 4 bytes at index -3, 12 bytes before the start of "values" \(64 ints\)
LF_TARGET(negative_index)
{
    filters::shift<<<1, 1>>>(incremented_buffer(), -3);
}

// verdict: out-of-bounds function=shift file=[^ ]*runtime.cu
LF_TARGET(far_overrun)
{
    filters::shift<<<1, 1>>>(incremented_buffer(), 1 << 30);
}

// verdict: out-of-bounds .* at byte 0, 3 of them past the end of memory from cudaMalloc \(1 byte\)
LF_TARGET(short_allocation)
{
    int *memory;
    cudaMalloc(&memory, 1);
    add_one<<<1, 1>>>(memory);
    cudaFree(memory);
}

// verdict: out-of-bounds read of 4 bytes at address 0x0, which belongs to no object
LF_TARGET(null_pointer)
{
    add_one<<<1, 1>>>(nullptr);
}

// verdict: out-of-bounds write of 257 bytes at index 0, 1 of them past the end of "values"
LF_TARGET(long_memset)
{
    cudaMemset(incremented_buffer(), 0, BYTES + 1);
}

// verdict: out-of-bounds write of 4 bytes, 0 bytes past the end of "table" \(16 bytes\)
LF_TARGET(copy_past_symbol)
{
    const int entry = 0;
    cudaMemcpyToSymbol(table, &entry, sizeof entry, sizeof table);
}

// verdict: out-of-bounds write of 4 bytes, 0 bytes past the end of "values"
LF_TARGET(cause_before_failed_launch)
{
    filters::shift<<<1, 1>>>(incremented_buffer(), COUNT);
    bounded<<<0, 1>>>();
}

// verdict: use-after-free read of 4 bytes .* which has been freed
LF_TARGET(freed_memory)
{
    int *freed, *later;
    cudaMalloc(&freed, BYTES);
    cudaFree(freed);
    cudaMalloc(&later, BYTES);
    add_one<<<1, 1>>>(freed);
    cudaFree(later);
}

// verdict: use-after-free cudaFree of memory that has been freed already
LF_TARGET(double_free)
{
    int *memory;
    cudaMalloc(&memory, BYTES);
    cudaFree(memory);
    cudaFree(memory);
}

// verdict: launch-error the launch fails: grid.y is 65536, over the limit of 65535
LF_TARGET(tall_grid)
{
    bounded<<<dim3(1, 65536), 1>>>();
}

// verdict: launch-error the launch fails: a block has 65 threads, over the kernel's limit of 64
LF_TARGET(past_launch_bounds)
{
    bounded<<<1, COUNT + 1>>>();
}

// verdict: launch-error cudaMemcpy fails: its destination is not device memory
LF_TARGET(swapped_copy)
{
    int on_host[COUNT];
    cudaMemcpy(on_host, incremented_buffer(), BYTES, cudaMemcpyHostToDevice);
}

// verdict: out-of-bounds write of 256 bytes at byte 0, 4 of them past the end of a block of the host's heap
LF_TARGET(copy_past_vector)
{
    std::vector<int> on_host(COUNT - 1);
    cudaMemcpy(on_host.data(), incremented_buffer(), BYTES, cudaMemcpyDeviceToHost);
}

// warning: failed-call cudaFree failed with cudaErrorInvalidValue
LF_TARGET(wrong_kind_of_free)
{
    int *pinned = nullptr;
    cudaMallocHost(&pinned, BYTES);
    cudaFree(pinned);
    lf_check(cudaFreeHost(pinned) == cudaSuccess, "the memory is gone");
}

// warning: failed-call cudaSetDevice
LF_TARGET(last_error_of_each_thread)
{
    std::thread([] { cudaSetDevice(9); }).join();
    lf_check(cudaGetLastError() == cudaSuccess, "another thread's error has come here");
}

static cudaMemcpy3DParms volume_copy(cudaPitchedPtr to, cudaPitchedPtr from, cudaExtent extent)
{
    cudaMemcpy3DParms copy = {};
    copy.dstPtr = to;
    copy.srcPtr = from;
    copy.extent = extent;
    copy.kind = cudaMemcpyDefault;
    return copy;
}

// verdict: pass
LF_TARGET(volumes)
{
    enum { WIDTH = 5, ROWS = 3, SLICES = 2, TOTAL = WIDTH * ROWS * SLICES };
    char *in = lf_input(char, "in", TOTAL), *out = lf_output(char, "out", TOTAL), on_host[TOTAL];
    const cudaExtent extent = {WIDTH, ROWS, SLICES};
    cudaPitchedPtr volume;
    cudaMalloc3D(&volume, {WIDTH + 1, ROWS + 1, SLICES + 1});
    cudaMemcpy3DParms copy = volume_copy(volume, {in, WIDTH, WIDTH, ROWS}, extent);
    copy.dstPos = {1, 1, 1};
    cudaMemcpy3D(&copy);
    cudaMemset3D(volume, 7, {2, ROWS + 1, SLICES + 1});
    copy = volume_copy({on_host, WIDTH, WIDTH, ROWS}, volume, extent);
    copy.srcPos = {1, 1, 1};
    cudaMemcpy3D(&copy);
    cudaMemcpy(out, on_host, TOTAL, cudaMemcpyHostToDevice);
    cudaFree(volume.ptr);
    for (int i = 0; i < TOTAL; i++)
        lf_host(out)[i] = i % WIDTH ? lf_host(in)[i] : (char)7;
}

// verdict: out-of-bounds write of 288 bytes at index 0, 32 of them past the end of "values"
LF_TARGET(slices_too_far_apart)
{
    cudaMemset3D({incremented_buffer(), 32, 32, 8}, 0, {32, 1, 2});
}

static cudaArray_t image_of_ints(size_t width, size_t height)
{
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaArray_t image = nullptr;
    cudaMallocArray(&image, &format, width, height);
    return image;
}

// verdict: pass
LF_TARGET(through_the_rows_of_an_array)
{
    enum { WIDTH = 10, SKIPPED = 3 };
    int *in = lf_input(int, "in", COUNT), *out = lf_output(int, "out", WIDTH);
    cudaArray_t image = image_of_ints(WIDTH, 8);
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    cudaMemcpyToArray(image, SKIPPED * sizeof(int), 0, in, BYTES, cudaMemcpyDeviceToDevice);
    cudaMemcpy2DFromArray(out, 2 * sizeof(int), image, 0, 2, 2 * sizeof(int), WIDTH / 2,
                          cudaMemcpyDeviceToDevice);
    cudaDeviceSynchronize();
    cudaFreeArray(image);
    for (int i = 0; i < WIDTH; i++)
        lf_host(out)[i] = lf_host(in)[(2 + i / 2) * WIDTH + i % 2 - SKIPPED];
}

// verdict: launch-error cudaMemcpy2DToArray fails: its destination does not lie within a CUDA array
LF_TARGET(row_too_long_for_array)
{
    cudaMemcpy2DToArray(image_of_ints(4, 4), 4, 0, incremented_buffer(), 16, 16, 2, cudaMemcpyDeviceToDevice);
}

__global__ void many_registers(int rounds, unsigned *values)
{
    enum { SUMS = 96 };
    unsigned sums[SUMS], result = 0;
#pragma unroll
    for (int k = 0; k < SUMS; k++)
        sums[k] = threadIdx.x + k;
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int k = 0; k < SUMS; k++)
            sums[k] = sums[k] * round + sums[(k + 1) % SUMS];
#pragma unroll
    for (const unsigned sum : sums)
        result ^= sum;
    values[threadIdx.x] = result;
}

// verdict: launch-error a block has 1024 threads of [0-9]+ registers each, and only [0-9]+ such threads fit
LF_TARGET(too_many_registers)
{
    many_registers<<<1, 1024>>>(1, lf_scratch(unsigned, "values", 1024));
}

// verdict: pass
LF_TARGET(as_many_threads_as_fit)
{
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, many_registers);
    lf_check(attributes.numRegs > 64 && attributes.maxThreadsPerBlock * attributes.numRegs <= 65536,
             "%d threads of %d registers", attributes.maxThreadsPerBlock, attributes.numRegs);
    many_registers<<<1, attributes.maxThreadsPerBlock>>>(1, lf_scratch(unsigned, "values", 1024));
}

__global__ void try_malloc(size_t bytes, int *succeeded)
{
    void *volatile memory = malloc(bytes);
    *succeeded = memory != nullptr;
    free(memory);
}

// verdict: pass
LF_TARGET(heap_follows_its_limit)
{
    int *succeeded = lf_output(int, "succeeded", 2);
    lf_check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20) == cudaSuccess, "the limit is refused");
    try_malloc<<<1, 1>>>(32 << 20, succeeded);
    try_malloc<<<1, 1>>>(256 << 20, succeeded + 1);
    lf_host(succeeded)[0] = 1;
    lf_host(succeeded)[1] = 0;
}
