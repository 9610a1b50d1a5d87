// A whole program that knows nothing of lanefuzz. Its first argument chooses what it does.
#include <cuda_runtime.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>
#include <vector>

__managed__ int total;

static __device__ void store(int *to, int value)
{
    *to = value; // the overrun
}

__global__ void fill(int *data, int n, int value)
{
    if (static_cast<int>(threadIdx.x) < n)
        store(data + threadIdx.x, value); // the inlined call
}

__global__ void add_up(int *const *rows, int length)
{
    for (int i = 0; i < length; i++)
        atomicAdd(&total, rows[blockIdx.x][i]); // the overrun of a row
}

__global__ void reverse(int *data)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void double_first(const volatile int *from, int *to, int n)
{
    const int value = from[threadIdx.x];
    to[threadIdx.x] = static_cast<int>(threadIdx.x) < n ? 2 * value : 0;
}

static int *allocate(int n)
{
    int *data = nullptr;
    cudaMalloc(&data, n * sizeof(int)); // the allocation
    return data;
}

// Fills `filled` of `n` ints, and prints the first.
static int overrun(int n, int filled)
{
    int *data = allocate(n), first = 0;
    fill<<<1, 1024>>>(data, filled, 7);
    cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
    cudaFree(data);
    printf("first %d\n", first);
    return 0;
}

static int after_free(int, int)
{
    int *data = allocate(4);
    cudaFree(data); // the free
    fill<<<1, 4>>>(data, 4, 7);
    return 0;
}

// Every third row is in pinned memory, and every tenth is larger.
static int many(int count, int length)
{
    std::vector<int *> rows(count);
    const std::vector<int> ones(3, 1);
    for (int i = 0; i < count; i++) {
        const size_t bytes = (i % 10 == 5 ? 3000 : 3) * sizeof(int);
        i % 3 == 2 && i < 600 ? cudaMallocHost(&rows[i], bytes) : cudaMalloc(&rows[i], bytes);
        cudaMemcpy(rows[i], ones.data(), 3 * sizeof(int), cudaMemcpyDefault);
    }
    int **table = nullptr;
    cudaMalloc(&table, count * sizeof(int *));
    cudaMemcpy(table, rows.data(), count * sizeof(int *), cudaMemcpyHostToDevice);
    add_up<<<count - 1, 1>>>(table, 3);
    add_up<<<1, 1>>>(table + count - 1, length);
    cudaDeviceSynchronize();
    printf("total %d\n", total);
    return cudaDeviceReset();
}

static int race(int, int)
{
    int *data = allocate(64);
    fill<<<1, 64>>>(data, 64, 7);
    reverse<<<1, 64>>>(data);
    return cudaFree(data);
}

// Writes 4 of 8 ints, loads all, and uses `used` of them.
static int unwritten(int used, int)
{
    int *from = allocate(8), *to = allocate(8);
    fill<<<1, 8>>>(from, 4, 7);
    double_first<<<1, 8>>>(from, to, used);
    return cudaDeviceReset();
}

static int early_read(int, int)
{
    int *data = allocate(4), *pinned = nullptr;
    cudaMallocHost(&pinned, 4 * sizeof(int));
    fill<<<1, 4>>>(data, 4, 7);
    cudaMemcpyAsync(pinned, data, 4 * sizeof(int), cudaMemcpyDeviceToHost);
    printf("%d\n", pinned[0]);
    return cudaDeviceReset();
}

static int threads(int count, int)
{
    std::vector<std::thread> running(count);
    for (std::thread &thread : running)
        thread = std::thread(overrun, 8, 8);
    for (std::thread &thread : running)
        thread.join();
    return 0;
}

static int leak(int code, int)
{
    allocate(5);
    for (int letter; (letter = getchar()) != EOF;)
        putchar(letter);
    return code;
}

static int follow_pointer(int, int)
{
    return *static_cast<volatile int *>(allocate(1));
}

static int die(int number, int)
{
    cudaFree(allocate(1));
    return raise(number);
}

static int ask_too_much(int, int)
{
    void *memory = nullptr;
    return cudaMalloc(&memory, size_t{1} << 50) == cudaErrorMemoryAllocation ? 0 : 3;
}

static int plugin(int n, int filled)
{
    for (int turn = 0; turn < 2; turn++) {
        void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);
        reinterpret_cast<void (*)(int, int)>(dlsym(library, "plugin_fill"))(n, turn ? filled : n);
        dlclose(library);
    }
    return 0;
}

// Finds its own result wrong at one size and block, and rejects another size.
static int self_check(int n, int block)
{
    int *data = allocate(n);
    fill<<<1, block>>>(data, n, 7);
    cudaFree(data);
    fputs(n > 20 && block == 64 ? "test FAILED\n" : "test passed\n", stderr);
    return n == 99 ? 3 : 0;
}

__device__ int launch_count;

__global__ void count_launch(int *count)
{
    *count = ++launch_count;
}

// Fails unless it starts as a new process would. With `is_seen`, it can tell by state outside the executable.
static int fresh_start(int n, int is_seen)
{
    static int calls;
    static std::vector<int> history;
    static const int first_random = rand(); // NOLINT(cert-msc30-c,cert-msc50-cpp)
    int *data = allocate(n), launches = 0;
    count_launch<<<1, 1>>>(data);
    cudaMemcpy(&launches, data, sizeof launches, cudaMemcpyDeviceToHost);
    history.push_back(n);
    FILE *log = fopen("processes", "a");
    fprintf(log, "%d %d\n", getpid(), first_random);
    fclose(log);
    if (++calls != 1 || launches != 1 || history.size() != 1 || (is_seen && getenv("HAS_RUN")))
        return 3;
    setenv("HAS_RUN", "yes", 1);
    exit(0);
}

static int share(int, int)
{
    cudaIpcMemHandle_t handle;
    return cudaIpcGetMemHandle(&handle, allocate(1));
}

__global__ void await(const volatile int *latch)
{
    while (!*latch) {
    }
}

// Only the executor may be given this, as nothing opens a latch on the device.
static int latch(int is_on_host, int)
{
    int *latch = nullptr;
    is_on_host ? cudaMallocHost(&latch, sizeof *latch) : cudaMalloc(&latch, sizeof *latch);
    cudaMemset(latch, 0, sizeof *latch);
    cudaDeviceSynchronize();
    await<<<1, 1>>>(latch);
    if (is_on_host)
        *latch = 1;
    return cudaDeviceSynchronize();
}

static int no_cuda(int, int)
{
    return 0;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(int, int);
    } scenes[] = {{"overrun", overrun},
                  {"after_free", after_free},
                  {"many", many},
                  {"race", race},
                  {"unwritten", unwritten},
                  {"early_read", early_read},
                  {"threads", threads},
                  {"leak", leak},
                  {"follow_pointer", follow_pointer},
                  {"die", die},
                  {"ask_too_much", ask_too_much},
                  {"plugin", plugin},
                  {"self_check", self_check},
                  {"fresh_start", fresh_start},
                  {"share", share},
                  {"latch", latch},
                  {"no_cuda", no_cuda}};
    const auto number = [&](int i) {
        return i < count ? static_cast<int>(strtol(arguments[i], nullptr, 10)) : 0;
    };
    for (const auto &scene : scenes)
        if (count > 1 && strcmp(arguments[1], scene.name) == 0)
            return scene.run(number(2), number(3));
    printf("no scene <%s>\n", count > 1 ? arguments[1] : "");
    return overrun(1, 1) + 64;
}
