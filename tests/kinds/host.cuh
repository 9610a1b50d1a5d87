// What launchers and references do wrong.
#pragma once

#include "kinds.h"

#include <assert.h>
#include <stdexcept>
#include <thread>

// Keeps the compiler from seeing that a bug is one.
static int opaque(int value)
{
    const volatile int hidden = value;
    return hidden;
}

LF_TARGET(launcher_asserts)
{
    Copying c;
    assert(!c.bug);
    launch_copy(c.n, c.in, c.out);
    c.reference();
}

LF_TARGET(launcher_exits)
{
    Copying c;
    if (c.bug)
        exit(0);
    launch_copy(c.n, c.in, c.out);
    c.reference();
}

LF_TARGET(launcher_throws)
{
    Copying c;
    if (c.bug)
        throw std::invalid_argument("an odd shape");
    launch_copy(c.n, c.in, c.out);
    c.reference();
}

// With a second thread in the process, as beside a GPU, the allocator aborts while it holds its lock.
LF_TARGET(launcher_spoils_heap)
{
    Copying c;
    std::thread([] {}).join();
    char *block = static_cast<char *>(malloc(4096));
    void *volatile next = malloc(4096);
    for (int i = 0; i < 4096 + 16 * c.bug; i++)
        static_cast<volatile char *>(block)[i] = 0;
    free(block);
    free(next);
    launch_copy(c.n, c.in, c.out);
    c.reference();
}

// The return address lies above the frame pointer.
__attribute__((noinline)) static void spoil_stack_and_crash(volatile char *null)
{
    static_cast<volatile uintptr_t *>(__builtin_frame_address(0))[1] = 0x12345678;
    null[8] = 1;
}

LF_TARGET(launcher_spoils_stack)
{
    Copying c;
    char *volatile null = nullptr;
    if (c.bug)
        spoil_stack_and_crash(null);
    launch_copy(c.n, c.in, c.out);
    c.reference();
}

LF_TARGET(launcher_divides_by_zero)
{
    Copying c;
    launch_copy(c.n / opaque(!c.bug), c.in, c.out);
    c.reference();
}

// The launch that failed is the cause, and the exit only its effect.
LF_TARGET(launcher_exits_on_error)
{
    Copying c;
    copy<<<!c.bug, 64>>>(c.n, c.in, c.out);
    if (cudaGetLastError() != cudaSuccess)
        exit(1);
    c.reference();
}

LF_TARGET(reference_overruns)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    for (int i = 0; i < c.n; i++)
        lf_host(c.out)[i] = lf_host(c.in)[i + c.bug];
}

LF_TARGET(reference_reads_before)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    for (int i = 0; i < c.n; i++)
        lf_host(c.out)[i] = lf_host(c.in)[i - c.bug];
}

LF_TARGET(reference_writes_before)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    c.reference();
    if (c.bug)
        lf_host(c.out)[opaque(-1)] = 0;
}

LF_TARGET(reference_accumulates)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    if (!c.bug)
        memset(lf_host(c.out), 0, c.n * sizeof(int));
    for (int i = 0; i < c.n; i++)
        lf_host(c.out)[i] += lf_host(c.in)[i];
}

LF_TARGET(reference_uses_device_pointer)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    c.reference();
    if (c.bug)
        *lf_host(c.out) = c.in[1 << 24];
}

// The fixed version is correct, though an odd length leaves it unaligned at the end of its page.
LF_TARGET(reference_reads_vectors)
{
    typedef int quad __attribute__((vector_size(16)));
    const bool bug = draw_bug();
    const int n = 5 + 2 * lf_size("n", 0, 64);
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", 4);
    launch_copy(4, in, out);
    *(volatile quad *)lf_host(out) = ((volatile quad *)lf_host(in))[bug ? n : 0];
}

LF_TARGET(endless_reference)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    while (opaque(c.bug))
        continue;
    c.reference();
}

LF_TARGET(endless_launches)
{
    Copying c;
    do
        launch_copy(c.n, c.in, c.out);
    while (opaque(c.bug));
    c.reference();
}

LF_TARGET(failed_check)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    const int last = lf_result(c.out)[c.n - 1];
    lf_check(last + c.bug == lf_host(c.in)[c.n - 1], "the last of %d is wrong", c.n);
}
