#include "harness/sandbox/sandbox.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/lazy.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/sandbox/handlers.h"
#include "harness/sandbox/host_copies.h"
#include "harness/sandbox/limits.h"
#include "harness/sandbox/thread_count.h"
#include "intercept/intercept.h"
#include "protocol/deadlines.h"
#include "protocol/signals.h"

#include <errno.h>
#include <execinfo.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    STOP_SIGNAL = SIGVTALRM,
    MOST_UNANSWERED_STOPS = 40,
    RESERVE_BYTES = 16 << 20,
};

// One in a process, like the signal handlers.
static struct {
    struct sandbox_hooks hooks;
    pid_t process; // 0 before the start
    pthread_t thread;
    void *reserve; // of memory, for reporting that there is no other
    bool is_forked_child;

    atomic_bool is_calling;
    sigjmp_buf outermost, *way_back;
    atomic_bool lacked_memory;
    atomic_uint unanswered_stops;

    _Atomic pthread_t ending_thread; // the first to claim this writes `ending`
    volatile bool is_reporting;
    struct ending ending;
} sandbox;

static bool is_on_calling_thread(void)
{
    return pthread_equal(pthread_self(), sandbox.thread);
}

static bool is_ending_thread(void)
{
    return pthread_equal(pthread_self(), sandbox.ending_thread);
}

static bool is_sandboxed_process(void)
{
    return getpid() == sandbox.process;
}

// Once a thread is ending the call, the others stay out of its way.
static void wait_if_ending(void)
{
    while (sandbox.ending_thread && !is_ending_thread())
        clock_sleep(0.01);
}

static struct ending *claim_ending(const struct ending *ending)
{
    if (is_ending_thread()) // reporting has failed
        _exit(EXIT_OWN_FAULT);
    pthread_t none = 0;
    for (; !atomic_compare_exchange_strong(&sandbox.ending_thread, &none, pthread_self()); none = 0)
        wait_if_ending();
    sandbox.ending = *ending;
    return &sandbox.ending;
}

// Other threads stop when their CUDA calls return. This thread's own never will.
static bool device_comes_to_rest(const struct ending *ending)
{
    if (ending->kind >= ENDED_BY_LACK_OF_MEMORY || ending_has_frame_of(ending, CODE_OF_NVIDIA) ||
        (ending->kind != ENDED_BY_LEAVING && ending_culprit(ending) == CODE_OF_LANEFUZZ))
        return false;
    const double deadline = clock_seconds() + deadline_seconds(DEADLINE_EXIT, 0);
    while (intercept_is_busy() && clock_seconds() < deadline)
        clock_sleep(1e-3);
    return !intercept_is_busy();
}

_Noreturn static void end_process(struct ending *ending)
{
    if (sandbox.is_forked_child)
        _exit(EXIT_OWN_FAULT);
    sandbox.is_reporting = true;
    munmap(sandbox.reserve, RESERVE_BYTES);
    ending_assign_blame(ending);
    if (sandbox.lacked_memory && ending->kind > ENDED_BY_LEAVING)
        ending->kind = ENDED_BY_LACK_OF_MEMORY;
    ending->device_is_lost = !device_comes_to_rest(ending);
    sandbox.hooks.report_last_ending(ending);
    _exit(0);
}

// Other threads would go on using the stack and the buffers.
static bool can_jump(void)
{
    return sandbox.is_calling && is_on_calling_thread() && sandbox.way_back && !intercept_is_busy() &&
           omp_get_level() == 0 && thread_count_is_zero();
}

// The target's own code holds no lock of a library's, and neither does a memcpy that it calls on a host copy.
static bool is_in_targets_code(const struct ending *ending)
{
    size_t host_copy;
    const int innermost = ending->has_address && host_copy_find(ending->address, &host_copy) ? 2 : 1;
    for (int i = 0; i < MIN(innermost, ending->stack.depth); i++)
        if (code_owner(ending->stack.addresses[i]) == CODE_OF_TARGET)
            return ending_culprit(ending) == CODE_OF_TARGET && !ending_has_frame_of(ending, CODE_OF_NVIDIA);
    return false;
}

_Noreturn static void end_call(struct ending *ending, bool is_at_safe_point)
{
    if (is_at_safe_point && can_jump() && !sandbox.lacked_memory && !host_heap_holds(ending->address))
        siglongjmp(*sandbox.way_back, 1);
    end_process(ending);
}

void sandbox_leave(void)
{
    if (!sandbox.is_calling)
        error_exit(
            "an lf_ function was still at work when LF_TARGET returned; join its thread in the target");
    end_call(claim_ending(&(struct ending){.kind = ENDED_BY_LEAVING}), true);
}

void sandbox_end(const struct ending *ending, const char *caller)
{
    if (!sandbox.is_calling || !is_sandboxed_process())
        return;
    struct ending *claimed = claim_ending(ending);
    call_stack_take(&claimed->stack, caller, false);
    end_call(claimed, is_in_targets_code(claimed));
}

void sandbox_end_process(const struct ending *ending, const char *caller)
{
    if (!is_sandboxed_process())
        return;
    struct ending *claimed = claim_ending(ending);
    struct call_stack *stack = &claimed->stack;
    call_stack_take(stack, caller, false);
    // A tail call leaves no line of the target's, so the ending's own frame comes last.
    if (ending->stack.depth > 0 && stack->depth < (int)COUNT_OF(stack->addresses))
        stack->addresses[stack->depth++] = ending->stack.addresses[0];
    end_process(claimed);
}

static void on_error_exit(const char *message, bool is_out_of_memory)
{
    struct ending ending = {.kind = is_out_of_memory ? ENDED_BY_LACK_OF_MEMORY : ENDED_BY_OWN_FAULT};
    TEXT_SET(ending.notes, "%s", message);
    sandbox_end_process(&ending, __builtin_return_address(0));
}

static void on_limit(const char *reason, bool is_for_memory)
{
    struct ending ending = {.kind = is_for_memory ? ENDED_BY_LACK_OF_MEMORY : ENDED_BY_LARGE_INPUT,
                            .is_past_limit = true};
    TEXT_SET(ending.deed, "%s", reason);
    if (!sandbox.ending_thread)
        end_process(claim_ending(&ending));
}

static bool is_absorbed(int number, const siginfo_t *info, const char *instruction)
{
    size_t host_copy;
    if (number == SIGSEGV && lazy_absorb_fault(info->si_addr))
        return true;
    if (number != SIGSEGV || info->si_code != SEGV_ACCERR || host_heap_holds(info->si_addr) ||
        host_copy_find(info->si_addr, &host_copy))
        return false;
    struct call_stack stack;
    call_stack_take(&stack, instruction, true);
    return sandbox.hooks.absorb_fault(info->si_addr, &stack);
}

static void on_own_signal(int number, siginfo_t *info, void *context)
{
    const char *instruction = host_interrupted_instruction(context);
    if (is_absorbed(number, info, instruction))
        return;
    if (!is_sandboxed_process() || (!sandbox.is_calling && !signal_is_crash(number))) {
        handlers_die_of(number);
        return;
    }
    // Unwinding a damaged stack has crashed too. The innermost frame is known.
    if (is_ending_thread() && !sandbox.is_reporting)
        end_process(&sandbox.ending);
    const struct ending crash = ending_of_signal(info, context);
    struct ending *ending = claim_ending(&crash);
    call_stack_take(&ending->stack, instruction, true);
    end_call(ending, is_in_targets_code(ending));
}

// On the calling thread. Inside a CUDA call or lanefuzz it does nothing, and the next checkpoint stops the
// target.
static void on_stop_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    sandbox.unanswered_stops = 0;
    if (!sandbox.is_calling || sandbox.ending_thread || watchdog_lateness() == ON_TIME || intercept_is_busy())
        return;
    struct ending ending = {.kind = ENDED_BY_TIME};
    call_stack_take(&ending.stack, host_interrupted_instruction(context), true);
    const bool is_at_safe_point = is_in_targets_code(&ending);
    if (ending_has_frame_of(&ending, CODE_OF_NVIDIA))
        watchdog_excuse();
    else if (ending_culprit(&ending) != CODE_OF_LANEFUZZ &&
             (watchdog_lateness() == PAST_DEADLINE || (is_at_safe_point && can_jump())))
        end_call(claim_ending(&ending), is_at_safe_point);
}

// On the watchdog's thread. A target that has blocked the signal is reported without a stack.
static void stop_target(void)
{
    if (!sandbox.is_calling || sandbox.ending_thread || intercept_is_busy())
        return;
    if (watchdog_lateness() == PAST_DEADLINE && ++sandbox.unanswered_stops > MOST_UNANSWERED_STOPS)
        end_process(claim_ending(&(struct ending){.kind = ENDED_BY_TIME}));
    pthread_kill(sandbox.thread, STOP_SIGNAL);
}

void sandbox_checkpoint(bool should_leave)
{
    wait_if_ending();
    if (!sandbox.is_calling || is_ending_thread())
        return;
    if (!is_on_calling_thread() && omp_get_level() == 0)
        thread_count_notice();
    if (should_leave && can_jump())
        sandbox_leave();
    const enum lateness lateness = watchdog_lateness();
    if (lateness == PAST_DEADLINE || (lateness == PAST_QUICK_DEADLINE && can_jump())) {
        struct ending *ending = claim_ending(&(struct ending){.kind = ENDED_BY_TIME});
        call_stack_take(&ending->stack, __builtin_return_address(0), false);
        end_call(ending, true);
    }
}

// A child of the target's runs unwatched, and dies with this process even if it leaves the process group.
static void on_fork_in_child(void)
{
    if (sandbox.is_calling && is_on_calling_thread())
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    sandbox.is_forked_child = true;
}

bool sandbox_start(const struct sandbox_hooks *hooks, struct error *error)
{
    sandbox.hooks = *hooks;
    sandbox.thread = pthread_self();
    sandbox.reserve = mmap(NULL, RESERVE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    backtrace(&(void *){NULL}, 1); // the first call loads the unwinder, which a handler must not
    code_owner_start();
    host_heap_start();
    sandbox.process = getpid();
    error_on_exit(on_error_exit);
    limits_start(on_limit);
    if (sandbox.reserve == MAP_FAILED || !handlers_take_fatal_signals(on_own_signal) ||
        !handlers_take(STOP_SIGNAL, on_stop_signal) || pthread_atfork(NULL, NULL, on_fork_in_child) != 0)
        return error_set(error, "cannot watch the target for crashes: %s", strerror(errno));
    return watchdog_start(stop_target, error);
}

COUNTS_AS_TARGET static void enter(void (*function)(void))
{
    function();
    atomic_signal_fence(memory_order_seq_cst); // no tail call
}

// An overrun comes before whatever else has happened.
static void check_heap(void)
{
    struct heap_block block;
    if (!host_heap_find_damaged_block(&block))
        return;
    const struct ending ending = ending_of_overrun(&block);
    end_process(claim_ending(&ending));
}

const struct ending *sandbox_call(void (*function)(void), const struct allowance *allowance)
{
    static const struct ending returned = {.kind = ENDED_BY_RETURN};
    thread_count_begin_call();
    atomic_store_explicit(&sandbox.lacked_memory, false, memory_order_relaxed);
    watchdog_begin_run(allowance);
    sandbox.way_back = &sandbox.outermost;
    if (sigsetjmp(sandbox.outermost, 0) == 0) {
        atomic_store_explicit(&sandbox.is_calling, true, memory_order_release);
        enter(function);
    }
    const struct ending *ending = is_ending_thread() ? &sandbox.ending : &returned;
    if (sandbox.is_forked_child) // it must not take inputs
        _exit(0);
    sandbox.is_calling = false;
    if (is_ending_thread())
        sandbox.ending_thread = 0;
    wait_if_ending();
    watchdog_end_run();
    check_heap();
    return ending;
}

bool sandbox_is_calling(void)
{
    return sandbox.is_calling;
}

void sandbox_set_way_back(sigjmp_buf *way_back)
{
    if (is_on_calling_thread())
        sandbox.way_back = way_back;
}

bool sandbox_is_being_left(void)
{
    return sandbox.is_calling && is_ending_thread();
}

bool sandbox_is_reporting(void)
{
    return sandbox.is_reporting && is_ending_thread();
}

void sandbox_note_lack_of_memory(void)
{
    sandbox.lacked_memory = true;
}
