#include "harness/worker/memos.h"

#include <string.h>

static struct memo {
    struct packed_input packed;
    feature_list features;
} memos[2 * BATCH_INPUTS];

static size_t memo_count;

const feature_list *memos_add(const struct input *input, feature_list *features)
{
    struct memo *memo = &memos[memo_count++ % COUNT_OF(memos)];
    memo->packed.size = input_pack(input, memo->packed.bytes);
    const feature_list spare = memo->features;
    memo->features = *features;
    *features = spare;
    return &memo->features;
}

const feature_list *memos_find(const uint8_t *bytes, size_t size)
{
    for (const struct memo *memo = memos; memo < memos + COUNT_OF(memos); memo++)
        if (memo->packed.size == size && memcmp(memo->packed.bytes, bytes, size) == 0)
            return &memo->features;
    return NULL;
}
