#include "base/machine.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct page {
    char text[4096];
};

// Of either version of control groups.
static const struct controller {
    const char *mark; // in /proc/self/cgroup, before the group's path
    const char *folder, *limit, *usage, *reclaimable;
} controllers[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file "},
};

// Empty if there is no such file.
static struct page read_page(const char *folder, const char *name)
{
    struct page page;
    TEXT_SET(page.text, "%s/%s", folder, name);
    const int file = open(page.text, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file < 0 ? 0 : read(file, page.text, sizeof page.text - 1);
    page.text[MAX(size, 0)] = '\0';
    if (file >= 0)
        close(file);
    return page;
}

static uint64_t number_behind(const char *text, const char *label, uint64_t otherwise)
{
    const char *at = strstr(text, label);
    at = at ? at + strlen(label) + strspn(at + strlen(label), " ") : "";
    return isdigit((unsigned char)*at) ? strtoull(at, NULL, 10) : otherwise;
}

static void narrow_to_group(struct machine_memory *memory, const struct controller *controller,
                            const char *folder)
{
    const uint64_t limit = number_behind(read_page(folder, controller->limit).text, "", UINT64_MAX);
    if (limit >= INT64_MAX / 2)
        return;
    const uint64_t usage = number_behind(read_page(folder, controller->usage).text, "", 0);
    const uint64_t reclaimable =
        number_behind(read_page(folder, "memory.stat").text, controller->reclaimable, 0);
    memory->total_bytes = MIN(memory->total_bytes, limit);
    memory->spare_bytes = MIN(memory->spare_bytes, limit - MIN(usage - MIN(reclaimable, usage), limit));
}

// Any group above ours may have the lowest limit. In a container, only the topmost folder may be there.
static void narrow_to_groups(struct machine_memory *memory, const struct controller *controller,
                             const char *root, const char *path)
{
    char folder[1024];
    TEXT_SET(folder, "%s%s", root, controller->folder);
    const char *top = folder + strlen(folder);
    TEXT_APPEND(folder, "%.*s/", (int)strcspn(path, "\n"), path);
    for (char *end; (end = strrchr(top, '/'));) {
        *end = '\0';
        narrow_to_group(memory, controller, folder);
    }
}

struct machine_memory machine_memory(const char *root)
{
    enum { KIBIBYTE = 1024 };
    const struct page sizes = read_page(root, "proc/meminfo"), groups = read_page(root, "proc/self/cgroup");
    const uint64_t total = number_behind(sizes.text, "MemTotal:", UINT32_MAX);
    struct machine_memory memory = {total * KIBIBYTE,
                                    number_behind(sizes.text, "MemAvailable:", total) * KIBIBYTE};
    for (const struct controller *controller = controllers; controller < controllers + COUNT_OF(controllers);
         controller++) {
        const char *line = strstr(groups.text, controller->mark);
        if (line)
            narrow_to_groups(&memory, controller, root, line + strlen(controller->mark));
    }
    return memory;
}

// The file reads "SIZE RESIDENT SHARED ...", in pages. What is shared is mostly the libraries' code.
uint64_t machine_private_bytes(void)
{
    struct page statm = read_page("/proc/self", "statm");
    char *rest = statm.text;
    uint64_t pages[3];
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] = strtoull(rest, &rest, 10);
    return (pages[1] - pages[2]) * host_page_bytes();
}
