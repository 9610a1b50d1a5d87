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

void queue_line_up(struct queue *queue, const struct input *input, double seconds, bool awaits_gpu)
{
    uint8_t bytes[PACKED_MAX_BYTES];
    const size_t size = input_pack(input, bytes);
    ARRAY_PUSH(queue->backlog,
               (struct unverified){seconds, awaits_gpu, memcpy(memory_allocate(size, 1), bytes, size), size});
}

void queue_open(struct queue *queue, const char *queue_path)
{
    // Their cost is unknown, but the dearer ones mostly came later.
    const double seconds_a_place = 1e-5;
    *queue = (struct queue){.queue_path = queue_path};
    for (struct input input; queue_read(queue_path, queue->count, &input); queue->count++)
        queue_line_up(queue, &input, (double)queue->count * seconds_a_place, false);
}

void queue_close(struct queue *queue)
{
    for (size_t i = 0; i < queue->backlog.count; i++)
        free(queue->backlog.items[i].bytes);
    free(queue->backlog.items);
}

static bool store(struct queue *queue, const struct costed_input *entry, struct error *error)
{
    struct input input;
    input_unpack(entry->packed.bytes, entry->packed.size, &input);
    queue_line_up(queue, &input, entry->seconds, false);
    if (queue->count == QUEUE_MOST_FILES)
        return true;
    char *path = path_of(queue->queue_path, queue->count);
    const bool ok = file_write_quickly(path, entry->packed.bytes, entry->packed.size, error);
    queue->count += ok;
    free(path);
    return ok;
}

bool queue_collect(struct queue *queue, struct shared_memory *shared, struct error *error)
{
    struct costed_input entry;
    for (size_t i = 0; i < shared->job_count; i++)
        while (ring_pop(&shared->jobs[i].queued, &entry))
            if (!store(queue, &entry, error))
                return false;
    return true;
}

bool queue_take(struct queue *queue, struct input *input, bool *awaited_gpu)
{
    if (!queue->backlog.count)
        return false;
    struct unverified *cheapest = queue->backlog.items, *last = cheapest + --queue->backlog.count;
    for (struct unverified *entry = cheapest; entry <= last; entry++)
        if (entry->awaits_gpu == cheapest->awaits_gpu ? entry->seconds < cheapest->seconds
                                                      : cheapest->awaits_gpu)
            cheapest = entry;
    input_unpack(cheapest->bytes, cheapest->size, input);
    *awaited_gpu = cheapest->awaits_gpu;
    free(cheapest->bytes);
    *cheapest = *last;
    return true;
}

bool queue_pick(const struct queue *queue, struct random *random, struct input *input)
{
    if (!queue->count ||
        !queue_read(queue->queue_path, random_below(random, 1 + random_below(random, queue->count)), input))
        return false;
    for (struct value *value = input->values; value < input->values + input->count; value++)
        if (value->range.kind == VALUE_SURPLUS)
            value->number.integer = 0;
    return true;
}

bool queue_has_cheap_input(const struct queue *queue)
{
    const double cheap_seconds = 1e-3;
    for (size_t i = 0; i < queue->backlog.count; i++)
        if (queue->backlog.items[i].seconds < cheap_seconds && !queue->backlog.items[i].awaits_gpu)
            return true;
    return false;
}
