// Launchers that use pinned, managed and stream-ordered memory too early, and their patient twins. The
// comment over each target is its verdict, with a line of the output as an extended regular expression.
#include <lanefuzz.h>

enum { COUNT = 2000, BYTES = COUNT * sizeof(int) };

__global__ void store(int *to, int value)
{
    *to = value;
}

__global__ void store_and_signal(int *to, int value, volatile int *flag)
{
    *to = value;
    __threadfence_system();
    *flag = 1;
}

__global__ void copy_one(int *to, const int *from)
{
    *to = *from;
}

// Two buffers' worth of host-visible memory, and a stream.
struct Staging {
    int *memory = nullptr;
    cudaStream_t stream = nullptr;
    bool is_managed;

    explicit Staging(bool managed = false) : is_managed(managed)
    {
        cudaStreamCreate(&stream);
        managed ? cudaMallocManaged(&memory, 2 * BYTES) : cudaHostAlloc(&memory, 2 * BYTES, 0);
        memset(memory, 0, 2 * BYTES);
    }

    ~Staging()
    {
        is_managed ? cudaFree(memory) : cudaFreeHost(memory);
        cudaStreamDestroy(stream);
    }
};

static int read(const int *from)
{
    return *(const volatile int *)from;
}

static void download(bool waits)
{
    Staging s;
    const int *in = lf_input(int, "in", COUNT);
    cudaMemcpyAsync(s.memory, in, BYTES, cudaMemcpyDeviceToHost, s.stream);
    read(s.memory + COUNT);
    if (waits)
        cudaStreamSynchronize(s.stream);
    read(s.memory + 1);
}

// verdict: pass
LF_TARGET(awaited_download)
{
    download(true);
}

// verdict: race the host reads byte 4 of memory from cudaHostAlloc before it has waited for cudaMemcpyAsync
LF_TARGET(early_read)
{
    download(false);
}

// The halves share a page, and each is refilled while the other is in flight.
static void upload_by_halves(int awaited_offset)
{
    enum { CHUNKS = 4 };
    Staging s;
    int *out = lf_output(int, "out", CHUNKS *COUNT);
    cudaEvent_t sent[2];
    for (cudaEvent_t &event : sent)
        cudaEventCreate(&event);
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        int *half = s.memory + chunk % 2 * COUNT, *host_copy = lf_host(out) + chunk * COUNT;
        if (chunk >= awaited_offset)
            cudaEventSynchronize(sent[chunk % 2]);
        for (int i = 0; i < COUNT; i++)
            half[i] = host_copy[i] = chunk + i;
        cudaMemcpyAsync(out + chunk * COUNT, half, BYTES, cudaMemcpyHostToDevice, s.stream);
        cudaEventRecord(sent[chunk % 2], s.stream);
    }
    for (cudaEvent_t event : sent)
        cudaEventDestroy(event);
}

// verdict: pass
LF_TARGET(double_buffering)
{
    upload_by_halves(2);
}

// verdict: race function=upload_by_halves file=[^ ]*host_races.cu
LF_TARGET(early_refill)
{
    upload_by_halves(3);
}

// verdict: pass
LF_TARGET(refill_with_the_same)
{
    Staging s;
    cudaMemcpyAsync(lf_scratch(int, "sent", COUNT), s.memory, BYTES, cudaMemcpyHostToDevice, s.stream);
    memset(s.memory, read(s.memory), BYTES);
}

// verdict: pass
LF_TARGET(copy_within_the_host)
{
    Staging s;
    cudaMemcpyAsync(s.memory, s.memory + COUNT, BYTES, cudaMemcpyHostToHost, s.stream);
    read(s.memory);
}

// verdict: race the host reads byte 0 of memory from cudaMallocManaged before it has waited for a kernel
LF_TARGET(early_managed_read)
{
    Staging s(true);
    store<<<1, 1>>>(s.memory, 7);
    read(s.memory);
}

// verdict: race other_role=.*read other_function=copy_one
LF_TARGET(early_managed_write)
{
    Staging s(true);
    copy_one<<<1, 1>>>(s.memory + 1, s.memory);
    *s.memory = 7;
}

// verdict: pass
LF_TARGET(polled_signal)
{
    Staging s(true);
    store_and_signal<<<1, 1>>>(s.memory, 7, s.memory + COUNT);
    while (!read(s.memory + COUNT))
        continue;
    lf_check(read(s.memory) == 7, "the value has not arrived");
}

// warning: race the host reads byte 0 of memory from cudaHostAlloc
LF_TARGET(polled_plain_store)
{
    Staging s;
    store<<<1, 1>>>(s.memory, 7);
    while (!read(s.memory))
        continue;
}

static void free_after_use(bool on_its_stream)
{
    Staging user, owner;
    int *memory;
    cudaMallocAsync(&memory, BYTES, user.stream);
    store<<<1, 1, 0, user.stream>>>(memory, 7);
    cudaFreeAsync(memory, on_its_stream ? user.stream : owner.stream);
}

// verdict: pass
LF_TARGET(ordered_free)
{
    free_after_use(true);
}

// verdict: race function=cudaFreeAsync file=[^ ]*host_races.cu
LF_TARGET(early_free)
{
    free_after_use(false);
}
