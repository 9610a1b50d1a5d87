#include "harness/sandbox/sandbox.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/sandbox/host_copies.h"
#include "intercept/intercept.h"
#include "ptx/slots.h"

#include <errno.h>
#include <execinfo.h>
#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    TICKS_A_SECOND = 20,
    TICK_SIGNAL = SIGVTALRM,
    LAUNCHES_OF_A_LOOP = 32, // in one tick
    LEAK_LIMIT = 256 << 20,
};

static struct {
    pid_t process;
    pthread_t thread;
    fault_absorber *absorb_fault;
    sigjmp_buf way_back;
    atomic_bool is_calling;
    atomic_bool is_ending; // the first thread to set this writes `ending`
    atomic_bool other_thread_ended;
    struct ending ending;

    struct patience patience;
    volatile unsigned ticks, launches_in_tick;
    volatile size_t work;
    volatile bool is_overdue, is_measuring;
} call;

static bool is_on_calling_thread(void)
{
    return pthread_equal(pthread_self(), call.thread);
}

// Another thread cannot jump to the caller's stack. It sends the caller there, and stays out of the way.
_Noreturn static void go_back(void)
{
    if (is_on_calling_thread())
        siglongjmp(call.way_back, 1);
    call.other_thread_ended = true;
    pthread_kill(call.thread, TICK_SIGNAL);
    for (;;)
        pause();
}

static struct ending *begin_ending(enum ending_kind kind)
{
    if (atomic_exchange(&call.is_ending, true)) {
        call.ending.is_unsafe = true;
        while (!is_on_calling_thread())
            pause();
        go_back();
    }
    call.ending.kind = kind;
    return &call.ending;
}

// The program's own code holds no lock of a library's, and neither does a memcpy that it calls on a twin.
static bool is_safe_crash(const struct ending *ending)
{
    const struct call_stack *stack = &ending->stack;
    size_t host_copy;
    if (ending->signal == SIGABRT || intercept_is_busy())
        return false;
    return is_in_program(stack->addresses[0]) || (stack->depth > 1 && is_in_program(stack->addresses[1]) &&
                                                  host_copy_find(ending->address, &host_copy));
}

static bool is_absorbed(int number, const siginfo_t *info, const ucontext_t *context)
{
    if (number != SIGSEGV || info->si_code != SEGV_ACCERR || !address_is_in_slot((uintptr_t)info->si_addr))
        return false;
    struct call_stack stack;
    call_stack_take(&stack, host_interrupted_instruction(context), true);
    return call.absorb_fault(info->si_addr, &stack);
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    if (!call.is_calling) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (is_absorbed(number, info, context))
        return;
    struct ending *ending = begin_ending(ENDED_BY_SIGNAL);
    ending->signal = number;
    ending->has_address =
        (number == SIGSEGV || number == SIGBUS) && info->si_code > 0 && info->si_code != SI_KERNEL;
    ending->address = ending->has_address ? info->si_addr : NULL;
    // Last, as unwinding a damaged stack can crash too.
    call_stack_take(&ending->stack, host_interrupted_instruction(context), true);
    ending->is_unsafe = !is_safe_crash(ending);
    go_back();
}

static void count_tick(void)
{
    const bool is_looping_over_launches = call.launches_in_tick >= LAUNCHES_OF_A_LOOP;
    call.launches_in_tick = 0;
    if ((intercept_is_busy() && !is_looping_over_launches) ||
        ++call.ticks < call.patience.seconds * TICKS_A_SECOND)
        return;
    call.is_measuring = true;
    const size_t work = call.is_overdue ? 0 : call.patience.measure_work();
    call.is_measuring = false;
    if (work > call.work) {
        call.work = work;
        call.ticks = 0;
    } else {
        call.is_overdue = true;
    }
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!call.is_calling)
        return;
    if (call.other_thread_ended)
        go_back();
    if (call.is_measuring) // with large buffers, that outlasts a tick
        return;
    count_tick();
    if (!call.is_overdue || call.is_ending || intercept_is_busy())
        return;
    const char *instruction = host_interrupted_instruction(context);
    const bool is_safe = is_in_program(instruction) && omp_get_level() == 0;
    if (!is_safe && !(call.patience.is_final && call.ticks > (call.patience.seconds + 1) * TICKS_A_SECOND))
        return;
    begin_ending(ENDED_BY_TIME)->is_unsafe = !is_safe;
    call_stack_take(&call.ending.stack, instruction, true);
    go_back();
}

void sandbox_note_launch(void)
{
    call.launches_in_tick++;
    if (call.is_overdue && call.launches_in_tick > 1) {
        begin_ending(ENDED_BY_TIME);
        call_stack_take(&call.ending.stack, __builtin_return_address(0), false);
        go_back();
    }
}

void sandbox_leave(void)
{
    begin_ending(ENDED_BY_LEAVING);
    go_back();
}

void sandbox_exit(const char *caller, const char *format, ...)
{
    // A child that the user's code has forked may end as it likes.
    if (!call.is_calling || getpid() != call.process)
        return;
    struct ending *ending = begin_ending(ENDED_BY_EXIT);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ending->deed, sizeof ending->deed, format, arguments);
    va_end(arguments);
    call_stack_take(&ending->stack, caller, false);
    go_back();
}

// With SA_NODEFER a handler leaves the signal mask alone, so a run needs no system call to save it.
static bool handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    const struct sigaction action = {.sa_sigaction = handler,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    return sigaction(number, &action, NULL) == 0;
}

// The timer counts the thread's processor time, so a loaded machine makes no hang, and no sleep is cut short.
static bool start_ticking(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    const struct timespec tick = {.tv_nsec = 1000000000 / TICKS_A_SECOND};
    timer_t timer;
    return handle(TICK_SIGNAL, on_tick) && timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 &&
           timer_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL) == 0;
}

bool sandbox_start(fault_absorber *absorb_fault, struct error *error)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    static char handler_stack[256 << 10]; // the user's own may have overflowed
    call.process = getpid();
    call.thread = pthread_self();
    call.absorb_fault = absorb_fault;
    backtrace(&(void *){NULL}, 1); // the first call loads the unwinder, which a handler must not
    bool ready = sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL) == 0;
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        ready = ready && handle(crashes[i], on_crash);
    return (ready && start_ticking()) ||
           error_set(error, "cannot watch the target for crashes and hangs: %s", strerror(errno));
}

static void on_locked_heap(int number)
{
    (void)number;
    signal(SIGABRT, SIG_DFL);
    raise(SIGABRT);
}

// The allocator aborts on a damaged heap while it holds its lock, and no verdict can be written without it.
// The process then ends as it would have without lanefuzz.
static void require_working_heap(void)
{
    enum { UNCACHED_BYTES = 4096, PATIENCE_MICROSECONDS = 250000 };
    signal(SIGALRM, on_locked_heap);
    ualarm(PATIENCE_MICROSECONDS, 0);
    void *volatile block = malloc(UNCACHED_BYTES);
    free(block);
    ualarm(0, 0);
}

// Code that is left early never frees what it holds.
static bool has_leaked_too_much(void)
{
    static size_t early_endings, heap_at_first;
    if (early_endings++ % 64 != 0)
        return false;
    const struct mallinfo2 heap = mallinfo2();
    heap_at_first = heap_at_first ? heap_at_first : heap.uordblks + heap.hblkhd;
    return heap.uordblks + heap.hblkhd > heap_at_first + LEAK_LIMIT;
}

const struct ending *sandbox_call(void (*function)(void), const struct patience *patience)
{
    call.ending.kind = ENDED_BY_RETURN;
    call.ending.is_unsafe = false;
    call.ending.stack.depth = 0;
    call.patience = *patience;
    call.ticks = call.launches_in_tick = call.work = 0;
    call.is_overdue = call.is_measuring = false;
    if (sigsetjmp(call.way_back, 0) == 0) {
        call.is_calling = true;
        function();
        call.is_calling = false;
        return &call.ending;
    }
    call.is_calling = false;
    call.is_ending = false;
    if (call.ending.is_unsafe)
        require_working_heap();
    if (call.ending.is_unsafe || call.other_thread_ended || omp_get_level() > 0 || has_leaked_too_much())
        call.ending.is_unsafe = true;
    return &call.ending;
}

bool sandbox_is_calling(void)
{
    return call.is_calling;
}
