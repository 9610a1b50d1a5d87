#include "harness/sandbox/exits.h"

#include "base/text.h"
#include "harness/sandbox/sandbox.h"

#include <stdlib.h>

// The build links with --wrap for each, so that the target ends before the C library runs a handler or takes
// a lock.
#define WRAP(name, parameters, arguments, ...)                                     \
    _Noreturn void __real_##name parameters;                                       \
    __attribute__((visibility("default"))) _Noreturn void __wrap_##name parameters \
    {                                                                              \
        struct ending ending = {.kind = ENDED_BY_EXIT};                            \
        TEXT_SET(ending.deed, __VA_ARGS__);                                        \
        sandbox_end(&ending, __builtin_return_address(0));                         \
        __real_##name arguments;                                                   \
    }

WRAP(exit, (int status), (status), "called exit(%d)", status)
WRAP(_Exit, (int status), (status), "called _Exit(%d)", status)
WRAP(quick_exit, (int status), (status), "called quick_exit(%d)", status)
WRAP(abort, (void), (), "called abort()")
WRAP(__assert_fail, (const char *assertion, const char *file, unsigned line, const char *function),
     (assertion, file, line, function), "failed the assertion `%s`", assertion)

// lanefuzz's own calls go through.
_Noreturn void __real__exit(int status);
__attribute__((visibility("default"))) _Noreturn void __wrap__exit(int status)
{
    const char *caller = __builtin_return_address(0);
    struct ending ending = {.kind = ENDED_BY_EXIT};
    if (code_acts_for_target(caller - 1)) {
        TEXT_SET(ending.deed, "called _exit(%d)", status);
        sandbox_end(&ending, caller);
    }
    __real__exit(status);
}

static void on_library_exit(int status, void *unused)
{
    (void)unused;
    struct ending ending = {.kind = ENDED_BY_EXIT};
    TEXT_SET(ending.deed, "called exit(%d)", status);
    sandbox_end(&ending, __builtin_return_address(0));
}

// What follows is C++'s, as its ABI lays it out. A target in C has none of it.
#define CPP_SYMBOL(name) __asm__(name) __attribute__((weak))

struct type_info {
    const void *methods;
    const char *mangled_name;
};

struct exception {
    const struct {
        void *destructors[2];
        const char *(*what)(const struct exception *exception);
    } * methods;
};

// Padded, so that C too returns it through memory.
struct exception_ptr {
    struct exception *object;
    void *padding[2];
};

extern const struct type_info std_exception CPP_SYMBOL("_ZTISt9exception");
void (*set_terminate(void (*handler)(void)))(void) CPP_SYMBOL("_ZSt13set_terminatePFvvE");
struct exception_ptr current_exception(void) CPP_SYMBOL("_ZSt17current_exceptionv");
const struct type_info *current_exception_type(void) CPP_SYMBOL("__cxa_current_exception_type");
char *demangle_type(const char *name, char *to, size_t *size, int *status) CPP_SYMBOL("__cxa_demangle");
// Whether `catch (base &)` takes the object, which is then moved to that base.
bool catches(const struct type_info *base, const struct type_info *thrown, struct exception **object,
             unsigned outer) CPP_SYMBOL("_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj");

static void describe_exception(const struct type_info *type, struct ending *ending)
{
    const char *mangled = type->mangled_name + (type->mangled_name[0] == '*');
    char *name = demangle_type ? demangle_type(mangled, NULL, NULL, NULL) : NULL;
    TEXT_SET(ending->deed, "aborted on an uncaught %.80s", name ? name : mangled);
    free(name);
    struct exception *object = current_exception && catches ? current_exception().object : NULL;
    if (!object || !catches(&std_exception, type, &object, 1))
        return;
    const char *what = object->methods->what(object);
    const size_t line = strcspn(what, "\n");
    TEXT_APPEND(ending->deed, ": %.*s", (int)line, what);
    if (!text_ends_with(ending->deed, what))
        TEXT_SET(ending->notes, "%s", what);
}

static void on_terminate(void)
{
    struct ending ending = {.kind = ENDED_BY_EXIT, .deed = "aborted in std::terminate"};
    if (current_exception_type && current_exception_type())
        describe_exception(current_exception_type(), &ending);
    sandbox_end(&ending, __builtin_return_address(0));
    __real_abort();
}

void exits_start(void)
{
    on_exit(on_library_exit, NULL);
    if (set_terminate)
        set_terminate(on_terminate);
}
