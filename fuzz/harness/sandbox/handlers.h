// Takes the signals that would end the process, and sorts out those that are not the target's doing.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

// The handlers run on a stack of their own in the calling thread, and leave the signal mask alone.
bool handlers_take(int number, signal_handler *handler);
// `on_own_signal` gets the crashes, and the fatal signals that this process sends itself.
bool handlers_take_fatal_signals(signal_handler *on_own_signal);
// Does what the signal would have done without a handler.
void handlers_die_of(int number);
