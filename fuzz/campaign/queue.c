#include "campaign/queue.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>

// AFL++ syncs by these names, which must count up from 0 without a gap.
static char *path_of(const char *queue_path, size_t number)
{
    return text_format("%s/id:%06zu", queue_path, number);
}

bool queue_read(const char *queue_path, size_t number, struct input *input)
{
    struct error ignored;
    size_t size;
    char *path = path_of(queue_path, number), *bytes = file_read(path, PACKED_MAX_BYTES, &size, &ignored);
    const bool found = bytes != NULL;
    if (found)
        input_unpack((const uint8_t *)bytes, size, input);
    free(bytes);
    free(path);
    return found;
}

void queue_line_up(struct kept *kept, const struct input *input, double seconds)
{
    uint8_t bytes[PACKED_MAX_BYTES];
    const size_t size = input_pack(input, bytes);
    ARRAY_PUSH(kept->backlog,
               (struct unjudged){seconds, memcpy(memory_allocate(size, 1), bytes, size), size});
}

void queue_open(struct kept *kept, const char *queue_path)
{
    // Their cost is unknown, but the dearer ones mostly came later.
    const double seconds_a_place = 1e-5;
    *kept = (struct kept){.queue_path = queue_path};
    for (struct input input; queue_read(queue_path, kept->count, &input); kept->count++)
        queue_line_up(kept, &input, (double)kept->count * seconds_a_place);
}

void queue_close(struct kept *kept)
{
    for (size_t i = 0; i < kept->backlog.count; i++)
        free(kept->backlog.items[i].bytes);
    free(kept->backlog.items);
}

static bool store(struct kept *kept, const struct costed_input *entry, struct error *error)
{
    struct input input;
    input_unpack(entry->packed.bytes, entry->packed.size, &input);
    queue_line_up(kept, &input, entry->seconds);
    if (kept->count == KEPT_MOST)
        return true;
    char *path = path_of(kept->queue_path, kept->count);
    const bool ok = file_write_quickly(path, entry->packed.bytes, entry->packed.size, error);
    kept->count += ok;
    free(path);
    return ok;
}

bool queue_collect(struct kept *kept, struct shared_memory *shared, struct error *error)
{
    struct costed_input entry;
    for (size_t i = 0; i < shared->job_count; i++)
        while (ring_pop(&shared->jobs[i].kept, &entry))
            if (!store(kept, &entry, error))
                return false;
    return true;
}

bool queue_take(struct kept *kept, struct input *input)
{
    if (!kept->backlog.count)
        return false;
    struct unjudged *cheapest = kept->backlog.items, *last = cheapest + --kept->backlog.count;
    for (struct unjudged *entry = cheapest; entry <= last; entry++)
        if (entry->seconds < cheapest->seconds)
            cheapest = entry;
    input_unpack(cheapest->bytes, cheapest->size, input);
    free(cheapest->bytes);
    *cheapest = *last;
    return true;
}
