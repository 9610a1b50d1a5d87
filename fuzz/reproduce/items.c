#include "reproduce/items.h"

#include "base/text.h"
#include "case/items.h"

enum { MOST_ALIGNED_ELEMENTS = 512 };

static bool passes_with(struct verifier *verifier, struct stage stage, const struct case_file *file,
                        enum item item, uint16_t amount, struct confirmation *result)
{
    struct input input = file->input;
    input.conditions.items[item].amount = amount;
    confirm(verifier, file, &(struct confirm_settings){.input = &input, .stage = &stage, .fresh = !amount},
            result);
    return result->verdict.outcome == OUTCOME_PASS;
}

void items_explain(struct verifier *verifier, struct stage stage, struct case_file *file)
{
    struct confirmation result;
    for (enum item item = 0; item < ITEM_COUNT; item++) {
        const struct item_use *use = &file->input.conditions.items[item];
        if (!use->amount || !passes_with(verifier, stage, file, item, 0, &result))
            continue;
        finding_add_note(&file->finding, "fails only when ");
        TEXT_APPEND(file->finding.notes, "%s", item_describe(item, use).text);
    }
}

uint64_t items_find_alignment(struct verifier *verifier, struct stage stage, const struct case_file *file)
{
    const struct item_use *use = &file->input.conditions.items[ITEM_OFFSET_VIEWS];
    struct confirmation result;
    for (uint16_t offset = 2; use->amount && use->buffer[0] && offset <= MOST_ALIGNED_ELEMENTS; offset *= 2)
        if (offset > use->amount && passes_with(verifier, stage, file, ITEM_OFFSET_VIEWS, offset, &result))
            return result.verdict.offset_bytes & -result.verdict.offset_bytes;
    return 0;
}
