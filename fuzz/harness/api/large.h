// Buffers so large that a run can afford only the parts that it touches.
#pragma once

#include "harness/api/buffer.h"
#include "oracle/data.h"

// Comes before a buffer is made. It leaves the target if there is no time to send it to a GPU.
void large_note_buffer(int64_t count, size_t element_bytes);
// Comes once its host copy has been made.
void large_choose_sample(const struct buffer *buffer);
// Gives a lazy host copy the recipe's data, perturbed as the plan says.
void large_fill(struct buffer *buffer, const struct recipe *recipe);
// Perturbs all of an ordinary host copy, and of a lazy one what the target has written.
void large_perturb_written(struct buffer *buffer);
// Comes where the reference may begin. It leaves the target if that would take long for nothing: in a traced
// run, and once the kernels have failed on a large input.
void large_skip_reference(void);
