#include "intercept/host_lines.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct known_address {
    const char *address;
    struct place place; // without a line if the code is not the user's
};

static ARRAY(struct known_address) known_addresses;
static const char *shared_folder;

static bool is_users_file(const char *path)
{
    static const char *const system_parts[] = {"/usr/include/",   "/lib/gcc/",      "/include/c++/",
                                               "-linux/include/", "/bin/../",       ".cudafe1.",
                                               "/sysdeps/",       "/libsanitizer/", "/lanefuzz_pool.h"};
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

// NULL on failure.
static char *run_addr2line(const char *file, const char *offset)
{
    const char *const arguments[] = {"addr2line", "-Cfi", "-e", file, offset, NULL};
    const struct process_settings settings = {
        .arguments = arguments, .redirect_count = 1, .redirects = {{STDERR_FILENO, PROCESS_NULL_DEVICE}}};
    char *output = NULL;
    int status;
    if (process_run(&settings, &output, &status, &(struct error){0}))
        return output;
    free(output);
    return NULL;
}

// It takes longer than a whole small program does.
static char *recall_or_run_addr2line(const char *file, const char *offset)
{
    struct stat status;
    if (!shared_folder || stat(file, &status) != 0)
        return run_addr2line(file, offset);
    struct error unused;
    char *kept = text_format("%s/%ju-%ju-%jd.%ld-%s.line", shared_folder, (uintmax_t)status.st_dev,
                             (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec, offset);
    char *output = file_read(kept, SIZE_MAX - 1, NULL, &unused);
    if (!output && (output = run_addr2line(file, offset)))
        file_write_quickly(kept, output, strlen(output), &unused);
    free(kept);
    return output;
}

static void look_up(const char *address, struct place *place)
{
    struct link_map *object;
    if (!dladdr1(address, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP))
        return;
    char program[32], offset[24];
    TEXT_SET(program, "/proc/%d/exe", (int)getpid());
    TEXT_SET(offset, "%#zx", (size_t)((uintptr_t)address - object->l_addr));
    char *output = recall_or_run_addr2line(*object->l_name ? object->l_name : program, offset);
    read_place(output, place);
    free(output);
}

static const struct place *place_of(const char *address, bool (*is_users)(const void *address))
{
    for (size_t i = 0; i < known_addresses.count; i++)
        if (known_addresses.items[i].address == address)
            return &known_addresses.items[i].place;
    ARRAY_PUSH(known_addresses, (struct known_address){.address = address});
    struct place *place = &known_addresses.items[known_addresses.count - 1].place;
    if (is_users(address))
        look_up(address, place);
    return place;
}

void host_lines_find(const struct call_stack *stack, bool (*is_users)(const void *address),
                     struct place *place)
{
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; // a crash in here is located too
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < stack->depth && !place_of(stack->addresses[i], is_users)->line)
        i++;
    if (i < stack->depth)
        *place = *place_of(stack->addresses[i], is_users);
    pthread_mutex_unlock(&lock);
}

void host_lines_share(const char *folder)
{
    shared_folder = folder;
}
