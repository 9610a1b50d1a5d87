#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static void (*exit_handler)(const char *message, bool is_out_of_memory);

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", context, cause.message);
}

_Noreturn static void exit_with(const char *message, bool is_out_of_memory)
{
    if (exit_handler)
        exit_handler(message, is_out_of_memory);
    fprintf(stderr, "lanefuzz: %s\n", message);
    _exit(2);
}

void error_exit(const char *message)
{
    exit_with(message, false);
}

void error_exit_out_of_memory(void)
{
    exit_with("out of memory", true);
}

void error_on_exit(void (*handler)(const char *message, bool is_out_of_memory))
{
    exit_handler = handler;
}
