// The C library's ways to end a process. The build links with --wrap for each, so that the user's code comes
// back before the library runs a handler or takes a lock.
#include "harness/sandbox/sandbox.h"

#define WRAP(name, parameters, arguments, ...)                                     \
    _Noreturn void __real_##name parameters;                                       \
    __attribute__((visibility("default"))) _Noreturn void __wrap_##name parameters \
    {                                                                              \
        sandbox_exit(__builtin_return_address(0), __VA_ARGS__);                    \
        __real_##name arguments;                                                   \
    }

// _exit stays, as lanefuzz's own last resort.
WRAP(exit, (int status), (status), "called exit(%d)", status)
WRAP(_Exit, (int status), (status), "called _Exit(%d)", status)
WRAP(quick_exit, (int status), (status), "called quick_exit(%d)", status)
WRAP(abort, (void), (), "called abort()")
WRAP(__assert_fail, (const char *assertion, const char *file, unsigned line, const char *function),
     (assertion, file, line, function), "failed the assertion `%s`", assertion)
