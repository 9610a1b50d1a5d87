// A failure as one message for the user: its cause and, where there is one, the remedy.
#pragma once

#include <stdbool.h>

struct error {
    char message[1024];
};

// Both return false, so that a failing function can end with `return error_set(...)`.
__attribute__((format(printf, 2, 3))) bool error_set(struct error *error, const char *format, ...);
// Puts "CONTEXT: " before the message.
__attribute__((format(printf, 2, 3))) bool error_prefix(struct error *error, const char *format, ...);

// For where an error cannot be returned: they print it, and end the process with exit code 2.
_Noreturn void error_exit(const char *message);
_Noreturn void error_exit_out_of_memory(void);
// The handler is called first, and may end the process in its own way.
void error_on_exit(void (*handler)(const char *message, bool is_out_of_memory));
