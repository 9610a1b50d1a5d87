// Targets that the environment changes, as an edit and a rebuild would.
#include <lanefuzz.h>

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

__global__ void put(int value, int *out)
{
    *out = value;
}

static void put_and_expect_zero(int value)
{
    int *out = lf_output(int, "out", 1);
    put<<<1, 1>>>(value, out);
    *lf_host(out) = 0;
}

__attribute__((constructor)) static void load_library()
{
    const char *path = getenv("LIBRARY");
    if (path)
        dlopen(path, RTLD_NOW);
}

static bool edited(const char *how)
{
    const char *edit = getenv("EDIT");
    return edit && strcmp(edit, how) == 0;
}

// The executor has one device, and no calls about peers.
static void call_something_unsupported()
{
    int can_reach;
    cudaDeviceCanAccessPeer(&can_reach, 0, 0);
}

// Only the edit "fix" mends the bug.
LF_TARGET(above_forty)
{
    const int n = lf_size(edited("rename") ? "count" : "n", 1, edited("narrow") ? 32 : 64);
    lf_assume(!edited("assume") || n <= 32);
    if (edited("leave") && n > 32)
        return;
    if (edited("unsupported") && n > 32)
        call_something_unsupported();
    put_and_expect_zero(n > 40 && !edited("fix") && !edited("rename"));
}

LF_TARGET(partly_unsupported)
{
    const int n = lf_size("n", 1, 64);
    lf_assume(n != 9);
    if (n == 17)
        call_something_unsupported();
    put_and_expect_zero(0);
}

LF_TARGET(unsupported)
{
    if (lf_size("n", 0, 1000) == 0)
        return;
    call_something_unsupported();
    put_and_expect_zero(0);
}

LF_TARGET(idle)
{
    if (lf_size("n", 1, 64) > 64)
        put_and_expect_zero(0);
}

// Under a large budget, its verdict would take many minutes.
LF_TARGET(sleeps)
{
    if (lf_size("n", 1, 64) > 32)
        for (;;)
            pause();
    put_and_expect_zero(0);
}
