// Counts the threads that the target starts. The sandbox cannot jump out of it while one is running.
#include "base/memory.h"
#include "harness/sandbox/sandbox.h"
#include "harness/sandbox/thread_count.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct start {
    void *(*function)(void *argument);
    void *argument;
    uint64_t ticket;
};

static void note_end(void *start)
{
    thread_count_remove(((struct start *)start)->ticket);
    free(start);
}

COUNTS_AS_TARGET static void *run_thread(void *start)
{
    void *result;
    thread_count_adopt(((struct start *)start)->ticket);
    pthread_cleanup_push(note_end, start);
    result = ((struct start *)start)->function(((struct start *)start)->argument);
    pthread_cleanup_pop(true);
    return result;
}

static int start_for_target(pthread_t *thread, const pthread_attr_t *attributes, struct start wanted,
                            __typeof__(pthread_create) *create)
{
    struct start *start = memory_allocate(1, sizeof *start);
    *start = wanted;
    const int failure = create(thread, attributes, run_thread, start);
    if (failure)
        note_end(start);
    return failure;
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                         void *argument)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    const int failure = sandbox_is_calling() && code_acts_for_target(__builtin_return_address(0))
                            ? start_for_target(thread, attributes,
                                               (struct start){function, argument, thread_count_add()}, create)
                            : create(thread, attributes, function, argument);
    if (failure == EAGAIN)
        sandbox_note_lack_of_memory();
    return failure;
}

// It takes the place of the C library's, since std::thread calls that from a shared library.
extern __typeof__(create_thread) pthread_create
    __attribute__((visibility("default"), weak, alias("create_thread")));
