#include "protocol/shared_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t shared_memory_bytes(size_t job_count)
{
    return sizeof(struct shared_memory) + job_count * sizeof(struct job_memory);
}

static struct shared_memory *map_shared_memory(int descriptor, size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

struct shared_memory *shared_memory_create(size_t job_count, int *descriptor, struct error *error)
{
    const size_t bytes = shared_memory_bytes(job_count);
    *descriptor = memfd_create("lanefuzz", MFD_CLOEXEC);
    const bool sized = *descriptor >= 0 && ftruncate(*descriptor, (off_t)bytes) == 0;
    struct shared_memory *shared = sized ? map_shared_memory(*descriptor, bytes) : NULL;
    if (!shared) {
        error_set(error, "cannot share %zu bytes of memory with the jobs: %s", bytes, strerror(errno));
        if (*descriptor >= 0)
            close(*descriptor);
        return NULL;
    }
    shared->version = SHARED_VERSION;
    shared->job_count = job_count;
    return shared;
}

struct shared_memory *shared_memory_join(struct job_memory **job, struct error *error)
{
    const char *text = getenv(SHARED_VARIABLE);
    char *colon = NULL;
    const int descriptor = text ? (int)strtol(text, &colon, 10) : -1;
    struct stat file;
    if (!text || *colon != ':' || fstat(descriptor, &file) != 0) {
        error_set(error, "this mode is only for AFL++ as `lanefuzz fuzz` starts it");
        return NULL;
    }
    const size_t index = strtoul(colon + 1, NULL, 10);
    struct shared_memory *shared = map_shared_memory(descriptor, file.st_size);
    if (!shared || shared->version != SHARED_VERSION ||
        shared_memory_bytes(shared->job_count) != (size_t)file.st_size || index >= shared->job_count) {
        error_set(error, "the target was built by another version of lanefuzz; build it again");
        return NULL;
    }
    *job = &shared->jobs[index];
    return shared;
}

void shared_memory_leave(struct shared_memory *shared)
{
    if (shared)
        munmap(shared, shared_memory_bytes(shared->job_count));
}

void shared_memory_fail(struct shared_memory *shared, const struct error *error)
{
    if (atomic_exchange(&shared->failing, true))
        return;
    shared->error = *error;
    shared->failed = true;
}

uint64_t shared_memory_total(const struct shared_memory *shared, enum counter counter)
{
    uint64_t total = 0;
    for (size_t i = 0; i < shared->job_count; i++)
        total += shared->jobs[i].counters[counter];
    return total;
}

struct signature_slot *shared_memory_signature(struct shared_memory *shared, uint64_t signature)
{
    for (size_t i = 0; i < SHARED_SIGNATURES; i++) {
        struct signature_slot *slot = &shared->signatures[(signature + i) % SHARED_SIGNATURES];
        uint64_t held = slot->signature;
        if (!held && atomic_compare_exchange_strong(&slot->signature, &held, signature))
            return slot;
        if (held == signature)
            return slot;
    }
    return NULL;
}

uint64_t job_finished_inputs(const struct job_memory *job)
{
    const atomic_uint_least64_t *counters = job->counters;
    return counters[COUNTER_RUNS] + counters[COUNTER_DISCARDED] + counters[COUNTER_SLOW] +
           counters[COUNTER_UNSUPPORTED];
}

void job_add_reason(struct job_memory *job, const struct error *reason)
{
    size_t place = 0;
    while (place < job->reason_count && strcmp(job->reasons[place].message, reason->message) != 0)
        place++;
    if (place == job->reason_count && place < JOB_REASONS) {
        job->reasons[place] = *reason;
        job->reason_count++;
    }
}

void ring_push(struct ring *ring, const struct input *input, double seconds)
{
    if (ring->written - ring->read == RING_INPUTS)
        return;
    struct costed_input *place = &ring->inputs[ring->written % RING_INPUTS];
    place->seconds = seconds;
    place->packed.size = input_pack(input, place->packed.bytes);
    ring->written++;
}

bool ring_pop(struct ring *ring, struct costed_input *input)
{
    if (ring->read == ring->written)
        return false;
    *input = ring->inputs[ring->read % RING_INPUTS];
    ring->read++;
    return true;
}
