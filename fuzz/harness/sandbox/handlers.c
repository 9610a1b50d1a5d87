#include "harness/sandbox/handlers.h"

#include "base/memory.h"
#include "protocol/signals.h"

#include <unistd.h>

static signal_handler *own_signal_handler;

// With SA_NODEFER, a run needs no system call to save the mask.
bool handlers_take(int number, signal_handler *handler)
{
    const struct sigaction action = {.sa_sigaction = handler,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    return sigaction(number, &action, NULL) == 0;
}

void handlers_die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

// From another process or the terminal, or for failing memory.
static bool is_from_outside(int number, const siginfo_t *info)
{
    if (info->si_code <= 0)
        return info->si_pid != getpid();
    return !signal_is_crash(number) ||
           (number == SIGBUS && (info->si_code == BUS_MCEERR_AR || info->si_code == BUS_MCEERR_AO));
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    if (!is_from_outside(number, info))
        own_signal_handler(number, info, context);
    else if (signal_is_crash(number))
        _exit(EXIT_SIGNALED_FROM_OUTSIDE + number);
    else
        handlers_die_of(number);
}

// Signals that are no crash stay the target's, if it has taken them.
bool handlers_take_fatal_signals(signal_handler *on_own_signal)
{
    static const int sent[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGUSR1, SIGUSR2};
    static char handler_stack[1 << 20]; // the target's own may have overflowed
    own_signal_handler = on_own_signal;
    bool ready = sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL) == 0;
    for (int number = 1; number < NSIG; number++)
        if (signal_is_crash(number))
            ready = ready && handlers_take(number, on_fatal_signal);
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        struct sigaction current;
        if (sigaction(sent[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            ready = ready && handlers_take(sent[i], on_fatal_signal);
    }
    return ready;
}
