// The inputs that AFL++ has found worth keeping: stored for other jobs and later sessions, and lined up for
// the full checks.
#pragma once

#include "base/memory.h"
#include "protocol/shared_memory.h"

// Beyond it, inputs are still checked, and live on in their own job.
enum { QUEUE_MOST_FILES = 20000 };

struct queue {
    const char *queue_path;
    size_t count; // on disk
    ARRAY(struct unverified {
        double seconds;  // what it took in a job
        bool awaits_gpu; // the executor has checked it, and it waits behind those that have had no checks
        uint8_t *bytes;
        size_t size;
    })
    backlog;
};

// False if the queue has no input of that number.
bool queue_read(const char *queue_path, size_t number, struct input *input);

// The stored inputs join the backlog, since the target may have changed. The path is borrowed.
void queue_open(struct queue *queue, const char *queue_path);
void queue_close(struct queue *queue);

// Stores what the jobs have added since the last call.
bool queue_collect(struct queue *queue, struct shared_memory *shared, struct error *error);
// Takes the cheapest input out of the backlog. False if that is empty.
bool queue_take(struct queue *queue, struct input *input, bool *awaited_gpu);
void queue_line_up(struct queue *queue, const struct input *input, double seconds, bool awaits_gpu);
// Any stored input, by choice an old and so a cheap one, without its surplus blocks. False if there is none
// yet.
bool queue_pick(const struct queue *queue, struct random *random, struct input *input);
// Whether the backlog has an input that no check has seen, and whose checks will take only a moment.
bool queue_has_cheap_input(const struct queue *queue);
