#include "case/items.h"

#include "base/memory.h"
#include "base/text.h"
#include "case/fields.h"

#include <inttypes.h>

static const char *const names[ITEM_COUNT] = {"special-values", "large-values", "offset-views", "side-stream",
                                              "strided-views"};

static const char *const special_words[SPECIAL_COUNT] = {
    [SPECIAL_NAN] = "NaN",
    [SPECIAL_INFINITY] = "infinity",
    [SPECIAL_NEGATIVE_INFINITY] = "-infinity",
    [SPECIAL_NEGATIVE_ZERO] = "-0",
    [SPECIAL_DENORMAL] = "denormals",
    [SPECIAL_MIXED] = "special values",
};

static const char *const strides_words[STRIDES_COUNT] = {
    [STRIDES_TRANSPOSED] = "is a transposed view",
    [STRIDES_SLICED] = "is a slice of wider rows",
    [STRIDES_STEPPED] = "is a view of every other element",
    [STRIDES_EXPANDED] = "is expanded from one row",
};

const char *item_name(enum item item)
{
    return names[item];
}

unsigned items_in_use(const struct conditions *conditions)
{
    unsigned items = 0;
    for (enum item item = 0; item < ITEM_COUNT; item++)
        items |= conditions->items[item].amount ? ITEM_BIT(item) : 0;
    return items;
}

bool items_check(unsigned items, struct error *error)
{
    if (items >> COUNT_OF(names))
        return error_set(
            error,
            "%#x is no set of items: join LF_SPECIAL_VALUES, LF_LARGE_VALUES, LF_OFFSET_VIEWS and "
            "LF_SIDE_STREAM with |",
            items);
    return !(items & ITEM_BIT(ITEM_STRIDED_VIEWS)) ||
           error_set(error, "strided-views is for Python targets, as a C pointer carries no strides; draw a "
                            "stride with lf_size and pass it to the kernel");
}

static bool parse_name(const char *name, unsigned *items, struct error *error)
{
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (names_match(name, names[bit])) {
            *items |= ITEM_BIT(bit);
            return true;
        }
    return error_set(error, "there is no item \"%s\": use %s, %s, %s, %s or, for Python targets, %s", name,
                     names[0], names[1], names[2], names[3], names[4]);
}

bool items_parse(const char *list, unsigned *items, struct error *error)
{
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        const char *rest = list + length;
        while (length > 0 && list[length - 1] == ' ')
            length--;
        char name[64];
        TEXT_SET(name, "%.*s", (int)length, list);
        if (!parse_name(name, items, error))
            return false;
        list = rest;
    } while (*list++);
    return true;
}

struct item_text items_text(unsigned items)
{
    struct item_text result = {""};
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (items & ITEM_BIT(bit))
            TEXT_APPEND(result.text, "%s%s", result.text[0] ? "," : "", names[bit]);
    return result;
}

static struct item_text name_buffers(enum item item, const struct item_use *use)
{
    struct item_text result;
    if (use->buffer[0])
        TEXT_SET(result.text, "\"%s\"", use->buffer);
    else
        TEXT_SET(result.text, item >= ITEM_OFFSET_VIEWS ? "each buffer" : "each input");
    return result;
}

struct item_text item_describe(enum item item, const struct item_use *use)
{
    if (item == ITEM_SIDE_STREAM)
        return (struct item_text){"the caller's stream is a non-blocking one"};
    struct item_text result = name_buffers(item, use);
    if (item == ITEM_OFFSET_VIEWS) {
        TEXT_APPEND(result.text, " is offset by %u element%s", use->amount, text_plural(use->amount));
        return result;
    }
    if (item == ITEM_STRIDED_VIEWS) {
        TEXT_APPEND(result.text, " %s", strides_words[use->amount]);
        return result;
    }
    if (item == ITEM_SPECIAL_VALUES)
        TEXT_APPEND(result.text, " holds %s", special_words[use->amount]);
    else
        TEXT_APPEND(result.text, " holds magnitudes up to 2^%u", use->amount);
    if (use->length == 1)
        TEXT_APPEND(result.text, " at index %" PRIu64, use->start);
    else if (use->length)
        TEXT_APPEND(result.text, " in %" PRIu64 " places from index %" PRIu64, use->length, use->start);
    else if (use->start)
        TEXT_APPEND(result.text, " from index %" PRIu64 " on", use->start);
    else
        TEXT_APPEND(result.text, " throughout");
    return result;
}

struct item_text item_assumption(enum item item, const struct item_use *use, uint64_t alignment)
{
    if (item == ITEM_SIDE_STREAM)
        return (struct item_text){"needs to be called on the default stream"};
    struct item_text result;
    TEXT_SET(result.text, "needs %s ", name_buffers(item, use).text);
    if (item == ITEM_SPECIAL_VALUES)
        TEXT_APPEND(result.text, "free of %s", special_words[use->amount]);
    else if (item == ITEM_LARGE_VALUES)
        TEXT_APPEND(result.text, "well below 2^%u in magnitude", use->amount);
    else if (item == ITEM_STRIDED_VIEWS)
        TEXT_APPEND(result.text, "to be contiguous");
    else if (alignment)
        TEXT_APPEND(result.text, "aligned to %" PRIu64 " bytes", alignment);
    else
        TEXT_APPEND(result.text, "aligned to more than its element");
    return result;
}
