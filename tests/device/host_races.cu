// Launchers that use pinned, managed and stream-ordered memory too early, and their fixed versions. The
// comment over each target is its verdict, with a line of the output as an extended regular expression.
#include <lanefuzz.h>

#include <atomic>
#include <mutex>
#include <thread>
#include <unistd.h>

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

// verdict: race other_function=cudaMallocAsync
LF_TARGET(early_use_of_allocation)
{
    Staging user, owner;
    int *memory;
    cudaMallocAsync(&memory, BYTES, owner.stream);
    store<<<1, 1, 0, user.stream>>>(memory, 7);
    cudaDeviceSynchronize();
    cudaFree(memory);
}

// verdict: race on stream 2, at host_races.cu:.*earlier copy_one was launched on stream 1, at host_races.cu:
LF_TARGET(both_launches_are_named)
{
    Staging first, second;
    int *values = lf_inout(int, "values", 2);
    copy_one<<<1, 1, 0, first.stream>>>(values, values + 1);
    store<<<1, 1, 0, second.stream>>>(values + 1, lf_host(values)[1] + 1);
}

// verdict: race the host reads byte 0 of memory from cudaHostAlloc before it has waited for a kernel
LF_TARGET(single_early_read)
{
    Staging s;
    store<<<1, 1>>>(s.memory, 7);
    read(s.memory);
}

// warning: race the host reads byte 0 of memory from cudaHostAlloc
LF_TARGET(polled_between_queries)
{
    Staging s;
    store<<<1, 1, 0, s.stream>>>(s.memory, 7);
    while (!read(s.memory))
        cudaStreamQuery(s.stream);
}

__managed__ int total = 5;

// verdict: race the host reads byte 0 of "total" before it has waited for a kernel
LF_TARGET(early_read_of_variable)
{
    store<<<1, 1>>>(&total, 7);
    read(&total);
}

// verdict: pass
LF_TARGET(awaited_variable)
{
    lf_check(total == 5 || total == 7, "the variable begins as %d", total);
    store<<<1, 1>>>(&total, 7);
    cudaDeviceSynchronize();
    lf_check(total == 7, "the kernel has stored %d", total);
}

static void download_and_query(bool loops)
{
    Staging s;
    cudaEvent_t arrived;
    cudaEventCreate(&arrived);
    cudaMemcpyAsync(s.memory, lf_input(int, "in", COUNT), BYTES, cudaMemcpyDeviceToHost, s.stream);
    cudaEventRecord(arrived, s.stream);
    while (cudaEventQuery(arrived) == cudaErrorNotReady && loops)
        continue;
    read(s.memory);
    cudaStreamSynchronize(s.stream);
    lf_check(cudaEventQuery(arrived) == cudaSuccess, "the event is not done, though its stream is");
    cudaEventDestroy(arrived);
}

// verdict: pass
LF_TARGET(queried_until_done)
{
    download_and_query(true);
}

// verdict: race before it has waited for cudaMemcpyAsync
LF_TARGET(query_taken_for_wait)
{
    download_and_query(false);
}

// warning: race unordered with cudaMemcpy on another stream
LF_TARGET(staged_upload)
{
    int *work = lf_scratch(int, "work", 2), value = 7;
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMemcpy(work, &value, sizeof value, cudaMemcpyHostToDevice);
    copy_one<<<1, 1, 0, stream>>>(work + 1, work);
    cudaStreamDestroy(stream);
}

static void read_in_host_function(bool on_its_stream)
{
    Staging s, other;
    cudaMemcpyAsync(s.memory, lf_input(int, "in", COUNT), BYTES, cudaMemcpyDeviceToHost, s.stream);
    cudaLaunchHostFunc(
        on_its_stream ? s.stream : other.stream, [](void *memory) { read((int *)memory); }, s.memory);
}

// verdict: pass
LF_TARGET(ordered_host_function)
{
    read_in_host_function(true);
}

// verdict: race the host reads byte 0
LF_TARGET(early_host_function)
{
    read_in_host_function(false);
}

static void wait_for_callback(cudaStream_t stream)
{
    std::atomic<bool> has_run{false};
    cudaStreamAddCallback(
        stream, [](cudaStream_t, cudaError_t, void *flag) { *(std::atomic<bool> *)flag = true; }, &has_run,
        0);
    while (!has_run)
        std::this_thread::yield();
}

// warning: race the host reads byte 0.*only if a host function
LF_TARGET(told_by_host_function)
{
    Staging s;
    cudaMemcpyAsync(s.memory, lf_input(int, "in", COUNT), BYTES, cudaMemcpyDeviceToHost, s.stream);
    wait_for_callback(s.stream);
    read(s.memory);
}

// verdict: race the host reads byte 0
LF_TARGET(told_before_the_copy)
{
    Staging s;
    wait_for_callback(s.stream);
    cudaMemcpyAsync(s.memory, lf_input(int, "in", COUNT), BYTES, cudaMemcpyDeviceToHost, s.stream);
    read(s.memory);
}

// The halves share a page. A system call that met a closed page would fail, and not fault.
// verdict: pass
LF_TARGET(system_calls_on_the_idle_half)
{
    Staging s;
    int *on_device = lf_inout(int, "values", COUNT), ends[2];
    lf_assume(pipe(ends) == 0);
    cudaMemcpyAsync(s.memory, on_device, BYTES, cudaMemcpyDeviceToHost, s.stream);
    const ssize_t written = write(ends[1], s.memory + COUNT, BYTES);
    cudaMemcpyAsync(on_device, s.memory, BYTES, cudaMemcpyHostToDevice, s.stream);
    close(ends[1]);
    const ssize_t got = ::read(ends[0], s.memory + COUNT, BYTES);
    close(ends[0]);
    lf_check(written == BYTES && got == BYTES, "wrote %zd bytes and read %zd", written, got);
}

// verdict: race the host writes byte 7996 of memory from cudaHostAlloc
LF_TARGET(early_write_on_the_shared_page)
{
    Staging s;
    cudaMemcpyAsync(lf_scratch(int, "sent", COUNT), s.memory, BYTES, cudaMemcpyHostToDevice, s.stream);
    s.memory[COUNT - 1] = 7;
}

static void download_to_registered(bool waits)
{
    enum { LARGEST_PAGE = 64 * 1024 };
    int *in = lf_input(int, "in", COUNT), *memory = (int *)aligned_alloc(LARGEST_PAGE, LARGEST_PAGE);
    lf_check(cudaHostRegister(memory, LARGEST_PAGE, cudaHostRegisterDefault) == cudaSuccess,
             "not registered");
    cudaMemcpyAsync(memory, in, BYTES, cudaMemcpyDeviceToHost);
    if (waits)
        cudaDeviceSynchronize();
    const int got = read(memory + 1);
    cudaHostUnregister(memory);
    free(memory);
    lf_check(got == lf_host(in)[1], "%d has arrived", got);
}

// verdict: pass
LF_TARGET(awaited_registered)
{
    download_to_registered(true);
}

// verdict: race the host reads byte 4 of memory from cudaHostRegister
LF_TARGET(early_read_of_registered)
{
    download_to_registered(false);
}

static void store_from_two_threads(int second_index)
{
    int *out = lf_output(int, "out", 2);
    const auto launch = [out](int index, int value) {
        store<<<1, 1, 0, cudaStreamPerThread>>>(out + index, value);
    };
    launch(0, 1);
    std::thread(launch, second_index, 2).join();
    lf_host(out)[0] = 1;
    lf_host(out)[1] = 2;
}

// verdict: pass
LF_TARGET(threads_apart)
{
    store_from_two_threads(1);
}

// verdict: race launched on a thread's default stream
LF_TARGET(threads_have_their_own_streams)
{
    store_from_two_threads(0);
}

// Each thread waits for its own stream, which keeps the other from the shared scratch only under a lock.
static void share_scratch(bool locks)
{
    int *scratch = lf_scratch(int, "scratch", 1), *out = lf_output(int, "out", 2);
    std::mutex mutex;
    std::atomic<int> arrivals(0);
    const auto work = [&](int index) {
        for (int round = 1; round <= 32; round++) {
            for (arrivals++; arrivals < 2 * round;)
                std::this_thread::yield();
            const auto lock = locks ? std::unique_lock<std::mutex>(mutex) : std::unique_lock<std::mutex>();
            store<<<1, 1, 0, cudaStreamPerThread>>>(scratch, index);
            copy_one<<<1, 1, 0, cudaStreamPerThread>>>(out + index, scratch);
            cudaStreamSynchronize(cudaStreamPerThread);
        }
    };
    std::thread first(work, 0), second(work, 1);
    first.join();
    second.join();
    lf_host(out)[0] = 0;
    lf_host(out)[1] = 1;
}

// verdict: pass
LF_TARGET(threads_under_a_lock)
{
    share_scratch(true);
}

// verdict: race of "scratch"
LF_TARGET(threads_that_only_wait)
{
    share_scratch(false);
}

__managed__ int pair[2] = {3, 0};

// verdict: pass
LF_TARGET(variable_as_argument)
{
    copy_one<<<1, 1>>>(pair + 1, pair);
    cudaDeviceSynchronize();
    lf_check(pair[1] == 3, "the kernel copied %d", pair[1]);
}
