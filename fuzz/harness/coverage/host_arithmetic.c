#include "harness/coverage/host_arithmetic.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/stepping.h"
#include "harness/sandbox/code_owner.h"
#include "harness/sandbox/handlers.h"

#include <pthread.h>

enum { STRETCH_STEPS = 2000, MOST_CALLS = 64 };

// Above it, the high half of a register is an address or packed fields, and no part of a size.
static const int64_t LARGEST_SIZE = INT64_C(1) << 40;

extern const char __executable_start[];

// One in a process, like the signal handler.
static struct {
    struct calculations *calculations;
    void (*on_tedium)(void);
    pthread_t thread;
    struct sigaction sandbox_action;
    struct breakpoint breakpoint; // where the target's code goes on
    const char *previous;         // the latest instruction that was stepped, or NULL
    unsigned steps_left;
    size_t depth;
    struct call {
        void *return_address;
        const char *stack; // as the call began
    } calls[MOST_CALLS];
} tracer;

static int64_t number_of(struct host_operand operand, bool is_signed)
{
    return operand.is_constant ? (int64_t)operand.bits : calculation_operand(operand.bits, is_signed);
}

// False if it only copies a number that fits.
static bool describe(const struct host_arithmetic *found, struct calculation *calculation)
{
    const bool is_signed = calculation->is_signed,
               is_product = !found->right.is_constant || found->right.bits != 1;
    const int64_t whole = (int64_t)found->left.bits;
    calculation->left = number_of(found->left, is_signed);
    if (is_product) {
        calculation->right = number_of(found->right, is_signed);
        calculation->addend = number_of(found->addend, is_signed);
        return !found->right.is_constant || !is_hash_constant(calculation->right);
    }
    calculation->kind = CALCULATION_SUM;
    calculation->right = number_of(found->addend, is_signed);
    if (!found->addend.is_constant || found->addend.bits)
        return true;
    calculation->kind = CALCULATION_NARROWING;
    calculation->left = whole;
    return whole > 0 && whole < LARGEST_SIZE && calculation_fullness(calculation) >= 1;
}

static void record(const void *context, const char *instruction)
{
    struct host_arithmetic found;
    if (!stepping_decode(context, &found))
        return;
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        struct calculation calculation = {.site =
                                              2 * (uint64_t)(instruction - __executable_start) + is_signed,
                                          .is_signed = is_signed,
                                          .is_on_host = true};
        if (describe(&found, &calculation))
            calculations_add(tracer.calculations, &calculation, instruction);
    }
}

static void follow_calls(const void *context)
{
    const char *stack = host_interrupted_stack(context);
    while (tracer.depth && tracer.calls[tracer.depth - 1].stack < stack)
        tracer.depth--;
    void *return_address = tracer.previous ? stepping_return_address(context, tracer.previous) : NULL;
    if (return_address && tracer.depth < MOST_CALLS)
        tracer.calls[tracer.depth++] = (struct call){return_address, stack};
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    const bool is_breakpoint = breakpoint_take(&tracer.breakpoint, context);
    if (!is_breakpoint && info->si_code != TRAP_TRACE) {
        tracer.sandbox_action.sa_sigaction(number, info, context);
        return;
    }
    stepping_set(context, false);
    if (!pthread_equal(pthread_self(), tracer.thread))
        return;
    const char *instruction = host_interrupted_instruction(context);
    follow_calls(context);
    tracer.previous = NULL;
    if (!code_is_targets_own(instruction)) {
        if (tracer.depth)
            breakpoint_set(&tracer.breakpoint, tracer.calls[tracer.depth - 1].return_address);
    } else if (tracer.steps_left) {
        tracer.steps_left--;
        tracer.previous = instruction;
        record(context, instruction);
        stepping_set(context, true);
    } else {
        tracer.on_tedium();
    }
}

void host_arithmetic_resume(void *return_address)
{
    if (!pthread_equal(pthread_self(), tracer.thread) || !code_is_targets_own(return_address))
        return;
    breakpoint_clear(&tracer.breakpoint);
    breakpoint_set(&tracer.breakpoint, return_address);
    tracer.steps_left = STRETCH_STEPS;
}

void host_arithmetic_begin(void (*function)(void), struct calculations *calculations, void (*on_tedium)(void))
{
    tracer.calculations = calculations;
    tracer.on_tedium = on_tedium;
    tracer.thread = pthread_self();
    tracer.depth = 0;
    tracer.previous = NULL;
    if (!tracer.sandbox_action.sa_sigaction)
        sigaction(SIGTRAP, NULL, &tracer.sandbox_action);
    handlers_take(SIGTRAP, on_trap);
    host_arithmetic_resume((void *)function);
}

void host_arithmetic_end(void)
{
    breakpoint_clear(&tracer.breakpoint);
}
