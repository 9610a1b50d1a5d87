#include "harness/preload/persistent.h"

#include "base/memory.h"
#include "harness/checker/exports.h"
#include "harness/preload/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

// What the executions leak goes with the process.
enum { MOST_EXECUTIONS = 512, MOST_GROWTH_KIBIBYTES = 1 << 20 };

struct saved_segment {
    uint64_t *start, *contents;
    size_t count;
};

struct exit_handler {
    void (*function)(void *argument);
    void *argument;
};

static struct {
    ARRAY(struct saved_segment) segments;
    ARRAY(struct exit_handler) handlers; // that the executable has added in this execution
    unsigned execution_count;
    long first_kibibytes;
    pid_t thread; // that is running main; else 0
    jmp_buf end_of_main;
    int exit_code;
} process;

// AddressSanitizer would take a memcpy for an overrun of the variables.
static void copy_words(volatile uint64_t *to, const volatile uint64_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

// The first object is the executable. The start of its writable segment is read-only once it is relocated.
static int save_segments(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Phdr) *headers = object->dlpi_phdr, *end = headers + object->dlpi_phnum;
    uintptr_t writable = 0;
    for (const ElfW(Phdr) *header = headers; header < end; header++)
        if (header->p_type == PT_GNU_RELRO)
            writable = header->p_vaddr + header->p_memsz;
    for (const ElfW(Phdr) *header = headers; header < end; header++) {
        const uintptr_t first = MAX(header->p_vaddr, writable), last = header->p_vaddr + header->p_memsz;
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W) || first >= last)
            continue;
        const uintptr_t start = (object->dlpi_addr + first) / sizeof(uint64_t) * sizeof(uint64_t);
        const size_t count = align_up(object->dlpi_addr + last - start, sizeof(uint64_t)) / sizeof(uint64_t);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader keeps it as a number
        const struct saved_segment segment = {(uint64_t *)start, memory_allocate(count, sizeof(uint64_t)),
                                              count};
        copy_words(segment.contents, segment.start, count);
        ARRAY_PUSH(process.segments, segment);
    }
    return 1;
}

static void restore_segments(void)
{
    for (size_t i = 0; i < process.segments.count; i++)
        copy_words(process.segments.items[i].start, process.segments.items[i].contents,
                   process.segments.items[i].count);
    srand(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): as a new process has it
    clearerr(stdin);
}

static bool is_executables(const void *handle)
{
    for (size_t i = 0; i < process.segments.count; i++)
        if ((uintptr_t)handle - (uintptr_t)process.segments.items[i].start <
            process.segments.items[i].count * sizeof(uint64_t))
            return true;
    return !handle;
}

// A library's handlers must wait for the real exit, as its variables live on.
__attribute__((visibility("default"))) int __cxa_atexit(void (*function)(void *), void *argument,
                                                        void *object)
{
    if (process.thread && process.thread == gettid() && is_executables(object)) {
        ARRAY_PUSH(process.handlers, (struct exit_handler){function, argument});
        return 0;
    }
    static __typeof__(__cxa_atexit) *_Atomic real;
    if (!real)
        real = dlsym(RTLD_NEXT, "__cxa_atexit");
    return real(function, argument, object);
}

__attribute__((visibility("default"))) void exit(int status)
{
    if (process.thread == gettid()) {
        process.exit_code = status;
        longjmp(process.end_of_main, 1);
    }
    __typeof__(exit) *real = dlsym(RTLD_NEXT, "exit");
    real(status);
    __builtin_unreachable();
}

static bool has_grown_too_much(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (process.execution_count++ == 0)
        process.first_kibibytes = usage.ru_maxrss;
    return process.execution_count == MOST_EXECUTIONS ||
           usage.ru_maxrss - process.first_kibibytes > MOST_GROWTH_KIBIBYTES;
}

int persistent_execute(main_function *main, int count, char **arguments, char **environment)
{
    if (process.execution_count == 0)
        dl_iterate_phdr(save_segments, NULL);
    else
        restore_segments();
    process.thread = gettid();
    if (!setjmp(process.end_of_main))
        exit(main(count, arguments, environment));
    while (process.handlers.count) {
        const struct exit_handler handler = process.handlers.items[--process.handlers.count];
        handler.function(handler.argument);
    }
    process.thread = 0;
    if (!checker_is_open() || has_grown_too_much() || !CHECKER(lf_end_execution)())
        exit(process.exit_code);
    fflush(NULL);
    return process.exit_code;
}
