// The search as a custom mutator, which afl-fuzz loads into its own process.
#include "base/memory.h"
#include "search/search.h"

#include <stdio.h>
#include <stdlib.h>

enum { STAGE_TEST_CASES = 64 };

#define AFL_HOOK __attribute__((visibility("default")))

struct mutator {
    struct shared_memory *shared;
    struct search *search;
};

AFL_HOOK struct mutator *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    struct error error;
    struct job_memory *job;
    struct shared_memory *shared = shared_memory_join(&job, &error);
    if (!shared) {
        fprintf(stderr, "lanefuzz: %s\n", error.message);
        exit(2);
    }
    struct mutator *mutator = memory_allocate(1, sizeof *mutator);
    *mutator = (struct mutator){shared, search_create(shared, job, seed)};
    return mutator;
}

AFL_HOOK void afl_custom_deinit(struct mutator *mutator)
{
    search_destroy(mutator->search);
    shared_memory_leave(mutator->shared);
    free(mutator);
}

// The most test cases of a stage. Most stages end sooner, by returning empty ones, which AFL++ skips.
AFL_HOOK unsigned afl_custom_fuzz_count(struct mutator *mutator, const uint8_t *parent, size_t size)
{
    search_begin_stage(mutator->search, parent, size);
    return STAGE_TEST_CASES;
}

AFL_HOOK size_t afl_custom_fuzz(struct mutator *mutator, const uint8_t *parent, size_t parent_size,
                                const uint8_t **test_case, const uint8_t *other, size_t other_size,
                                size_t most_bytes)
{
    (void)parent, (void)parent_size, (void)most_bytes;
    size_t size;
    *test_case = search_next(mutator->search, other, other_size, &size);
    return size;
}

// Returns whether it has changed the file.
AFL_HOOK uint8_t afl_custom_queue_new_entry(struct mutator *mutator, const char *path,
                                            const char *parent_path)
{
    (void)path, (void)parent_path;
    search_note_queued(mutator->search);
    return 0;
}
