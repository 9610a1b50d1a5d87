// One job's search: the test cases that follow from each input that AFL++ picks from its queue.
//
// A stage runs that input traced, to learn its ranges and what it compares. It may then solve those
// comparisons, and ends with some batches of mutants.
#pragma once

#include "protocol/shared_memory.h"

// The shared memory is borrowed.
struct search *search_create(struct shared_memory *shared, struct job_memory *job, uint64_t seed);
void search_destroy(struct search *search);

void search_begin_stage(struct search *search, const uint8_t *parent, size_t size);
// The stage's next test case, which must run before the next call; of size 0 once the stage is over. `other`
// is another input of the queue, and may be NULL.
const uint8_t *search_next(struct search *search, const uint8_t *other, size_t other_size, size_t *size);
// AFL++ has added the latest test case to its queue.
void search_note_queued(struct search *search);
