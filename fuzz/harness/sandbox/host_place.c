#include "harness/sandbox/host_place.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "harness/sandbox/code_owner.h"

#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct known_address {
    const char *address;
    struct place place; // without a line if the code is not the user's
};

static ARRAY(struct known_address) known_addresses;

void call_stack_take(struct call_stack *stack, const char *innermost, bool was_interrupted)
{
    stack->depth = 0;
    stack->addresses[stack->depth++] = was_interrupted ? innermost : innermost - 1;
    void *frames[COUNT_OF(stack->addresses)];
    const int count = backtrace(frames, COUNT_OF(frames));
    int i = 0;
    while (i < count && frames[i] != innermost)
        i++;
    while (++i < count)
        stack->addresses[stack->depth++] = (const char *)frames[i] - 1;
}

static bool is_users_file(const char *path)
{
    static const char *const system_parts[] = {"/usr/include/",   "/lib/gcc/",     "/include/c++/",
                                               "-linux/include/", "/bin/../",      ".cudafe1.",
                                               "/sysdeps/",       "/libsanitizer/"};
    for (size_t i = 0; i < COUNT_OF(system_parts); i++)
        if (strstr(path, system_parts[i]))
            return false;
    return !text_starts_with(path, "??");
}

// addr2line prints "FUNCTION\nFILE:LINE\n" for the innermost inlined function, and then for each around it.
static void read_place(char *output, struct place *place)
{
    char *function, *file;
    while ((function = strsep(&output, "\n")) && (file = strsep(&output, "\n"))) {
        char *colon = strrchr(file, ':');
        if (!colon || !is_users_file(file))
            continue;
        *colon = '\0';
        TEXT_SET(place->function, "%.*s", (int)strcspn(function + 1, "(") + 1, function);
        TEXT_SET(place->file, "%s", file);
        place->line = strtoul(colon + 1, NULL, 10);
        return;
    }
}

static void look_up(const char *address, struct place *place)
{
    char program[32], offset[24], *output = NULL;
    TEXT_SET(program, "/proc/%d/exe", (int)getpid());
    TEXT_SET(offset, "%#zx", (size_t)((uintptr_t)address - _r_debug.r_map->l_addr));
    const char *const arguments[] = {"addr2line", "-Cfi", "-e", program, offset, NULL};
    const struct process_settings settings = {
        .arguments = arguments, .redirect_count = 1, .redirects = {{STDERR_FILENO, PROCESS_NULL_DEVICE}}};
    int status;
    if (process_run(&settings, &output, &status, &(struct error){0}))
        read_place(output, place);
    free(output);
}

static const struct place *place_of(const char *address)
{
    for (size_t i = 0; i < known_addresses.count; i++)
        if (known_addresses.items[i].address == address)
            return &known_addresses.items[i].place;
    ARRAY_PUSH(known_addresses, (struct known_address){.address = address});
    struct place *place = &known_addresses.items[known_addresses.count - 1].place;
    look_up(address, place);
    return place;
}

static void find_locked(const struct call_stack *stack, struct place *place)
{
    for (int i = 0; i < stack->depth; i++)
        if (code_may_have_users_line(stack->addresses[i]) && place_of(stack->addresses[i])->line) {
            *place = *place_of(stack->addresses[i]);
            return;
        }
}

void host_place_find(const struct call_stack *stack, struct place *place)
{
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; // a crash in here is located too
    pthread_mutex_lock(&lock);
    find_locked(stack, place);
    pthread_mutex_unlock(&lock);
}
