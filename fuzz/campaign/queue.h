// The inputs that a node's jobs have kept: stored for other jobs and later sessions, and lined up for the
// judge.
#pragma once

#include "base/memory.h"
#include "protocol/shared_memory.h"

// Beyond it, inputs are still judged, and live on in their own job.
enum { KEPT_MOST = 20000 };

struct kept {
    const char *queue_path;
    size_t count; // on disk
    ARRAY(struct unjudged {
        double seconds; // what it took in a job
        uint8_t *bytes;
        size_t size;
    })
    backlog;
};

// False if the queue has no input of that number.
bool queue_read(const char *queue_path, size_t number, struct input *input);

// The stored inputs join the backlog, since the target may have changed. The path is borrowed.
void queue_open(struct kept *kept, const char *queue_path);
void queue_close(struct kept *kept);

// Stores what the jobs have kept since the last call.
bool queue_collect(struct kept *kept, struct shared_memory *shared, struct error *error);
// Takes the cheapest input out of the backlog. False if that is empty.
bool queue_take(struct kept *kept, struct input *input);
void queue_line_up(struct kept *kept, const struct input *input, double seconds);
