// Host code that does not simply return, for endings.sh and campaigns.sh.
#include <lanefuzz.h>

#include <csignal>
#include <mutex>
#include <stdexcept>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

__global__ void count_to(int turns, int *out)
{
    for (volatile int i = 0; i < turns; i = i + 1)
        continue;
    out[threadIdx.x] = 1;
}

// Keeps the compiler from seeing through a bug.
template <class T> static T opaque(T value)
{
    const volatile T hidden = value;
    return hidden;
}

static void compute()
{
    int *out = lf_output(int, "out", 1);
    count_to<<<1, 1>>>(1, out);
    *lf_host(out) = 1;
}

static void block()
{
    std::mutex lock;
    lock.lock();
    lock.lock();
}

LF_TARGET(blocks)
{
    block();
}

LF_TARGET(blocks_with_signals_masked)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    block();
}

LF_TARGET(polls_with_sleeps)
{
    while (opaque(true))
        usleep(1000);
}

LF_TARGET(waits_for_looping_thread)
{
    std::thread([] {
        while (opaque(true))
            continue;
    }).join();
}

// For longer than the quick deadline.
LF_TARGET(sleeps)
{
    lf_check(usleep(400000) == 0, "the sleep was cut short");
    compute();
}

struct Tagged {
    virtual ~Tagged() = default;
    int tag = 0;
};

struct Refusal : Tagged, std::runtime_error {
    using std::runtime_error::runtime_error;
};

LF_TARGET(throws)
{
    throw Refusal("no tile fits " + std::to_string(opaque(33)) + "\nnor \xff any other");
}

LF_TARGET(throws_number)
{
    throw 7;
}

LF_TARGET(thread_throws)
{
    std::thread([] { throw std::range_error("on a thread"); }).join();
}

LF_TARGET(thread_crashes)
{
    std::thread([] { *opaque<volatile int *>(nullptr) = 1; }).join();
}

LF_TARGET(thread_fails_check)
{
    std::thread([] { lf_check(opaque(false), "on a thread"); }).join();
}

// The launch is the cause, and the exit its effect.
LF_TARGET(thread_exits_on_error)
{
    int *out = lf_scratch(int, "out", 1);
    std::thread([=] {
        count_to<<<opaque(0), 1>>>(1, out);
        _exit(1);
    }).join();
}

// The kernel outlasts the share of the budget that a first run gets, and then the process cannot go on.
LF_TARGET(thread_needs_full_budget)
{
    int *out = lf_output(int, "out", 1);
    std::thread([=] {
        count_to<<<1, 1>>>(50000, out);
        lf_check(*lf_result(out) == 1, "the kernel did not run");
    }).join();
    *lf_host(out) = 1;
}

// The overflow may strike inside lanefuzz's malloc.
static int recurse(int depth)
{
    void *block = opaque(malloc(8));
    free(block);
    return opaque(true) ? opaque(recurse(depth + 1)) : depth;
}

LF_TARGET(overflows_stack)
{
    const rlimit little = {1 << 20, 1 << 20};
    setrlimit(RLIMIT_STACK, &little);
    recurse(0);
}

LF_TARGET(exits_like_lanefuzz)
{
    _exit(2);
}

LF_TARGET(signals_itself)
{
    raise(SIGTERM);
}

LF_TARGET(is_signaled)
{
    const int number = lf_int("signal", 1, 31);
    if (fork() == 0)
        _exit(kill(getppid(), number));
    for (;;)
        pause();
}

LF_TARGET(child_returns)
{
    const pid_t child = fork();
    if (child == 0) {
        lf_size("n", 1, 1);
        return;
    }
    int status;
    lf_check(waitpid(child, &status, 0) == child && status == 0, "the child has failed");
    compute();
}

LF_TARGET(overruns_leaked_block)
{
    volatile char *bytes = static_cast<char *>(malloc(13));
    bytes[opaque(13)] = 0;
    compute();
}

LF_TARGET(overruns_vector_far)
{
    std::vector<int> table(10);
    for (int i = 0; i < opaque(100000); i++)
        opaque<volatile int *>(table.data())[i] = 0;
}

// The block is freed by a tail call, so only its allocation has a line.
LF_TARGET(overruns_array)
{
    int *table = new int[opaque(3)];
    opaque<volatile int *>(table)[3] = 0;
    delete[] table;
}

LF_TARGET(underruns_aligned_block)
{
    char *bytes = static_cast<char *>(aligned_alloc(256, 512));
    opaque<volatile char *>(bytes)[-2] = 0;
    free(bytes);
}

LF_TARGET(frees_twice)
{
    void *bytes = malloc(8);
    free(opaque(bytes));
    free(opaque(bytes));
    compute();
}

LF_TARGET(uses_heap_well)
{
    char *text = strdup("abc"), *zeros = static_cast<char *>(calloc(100, 1));
    lf_check(zeros[99] == 0, "calloc left data");
    memset(zeros, 1, 100);
    for (size_t bytes = 101; bytes < 1 << 26; bytes *= 3) {
        zeros = static_cast<char *>(realloc(zeros, bytes));
        zeros[bytes - 1] = 2;
        lf_check(opaque(zeros)[99] == 1, "realloc lost data");
    }
    void *aligned = nullptr;
    lf_check(posix_memalign(&aligned, 1024, 7) == 0 && opaque((uintptr_t)aligned) % 1024 == 0, "not aligned");
    free(aligned);
    free(zeros);
    free(realloc(text, 1000));
    compute();
}

static void limit_memory()
{
    const rlimit little = {1 << 20, RLIM_INFINITY};
    setrlimit(RLIMIT_DATA, &little);
}

LF_TARGET(lacks_memory)
{
    limit_memory();
    const std::vector<char> large(opaque(100 << 20));
    opaque(large.data());
}

LF_TARGET(asks_for_absurd_memory)
{
    const std::vector<char> large(opaque(size_t{1} << 60));
    opaque(large.data());
}

LF_TARGET(blocks_on_some)
{
    if (lf_size("n", 1, 64) > 32)
        block();
    compute();
}

// Each process notes the ids of a child that has left its group, and of a grandchild.
LF_TARGET(starts_children)
{
    static const bool started = [] {
        const pid_t child = fork();
        if (child == 0) {
            setsid();
            sleep(100);
            _exit(0);
        }
        return system(("sleep 100 & echo $! " + std::to_string(child) + " >>\"$NOTES\"").c_str()) == 0;
    }();
    lf_check(started, "no children");
    lf_size("n", 1, 64);
    compute();
}

// Fails if its process is not replaced in time. Each process leaves a note.
LF_TARGET(leaks_memory)
{
    static int runs;
    lf_size("n", 1, 64);
    memset(opaque(malloc(16 << 20)), 1, 16 << 20);
    lf_check(++runs < 48, "the process has leaked 768 MiB");
    if (runs == 1)
        lf_check(system("echo started >>\"$NOTES\"") == 0, "no note");
    compute();
}

LF_TARGET(leaks_files)
{
    lf_size("n", 1, 64);
    lf_check(fopen("/dev/null", "r") != nullptr, "no descriptor is left");
    compute();
}
