#include "case/packed.h"

#include "base/memory.h"

#include <endian.h>
#include <string.h>

enum { FLAG_SERIAL_STREAMS = 1, FLAG_PLAN_FIRST = 2, FLAG_FIRST_ITEM = 8 };

static const uint8_t item_flags[ITEM_COUNT] = {[ITEM_STRIDED_VIEWS] = FLAG_FIRST_ITEM,
                                               [ITEM_SPECIAL_VALUES] = 16,
                                               [ITEM_LARGE_VALUES] = 32,
                                               [ITEM_OFFSET_VIEWS] = 64,
                                               [ITEM_SIDE_STREAM] = 128};

static uint8_t *put_word(uint8_t *at, uint64_t word)
{
    word = htole64(word);
    return mempcpy(at, &word, sizeof word);
}

static uint8_t *put_name(uint8_t *at, const char *name)
{
    const size_t length = strlen(name);
    *at++ = length;
    return mempcpy(at, name, length);
}

size_t input_pack(const struct input *input, uint8_t *bytes)
{
    const struct conditions *conditions = &input->conditions;
    uint8_t *at = put_word(put_word(bytes, conditions->seed), conditions->schedule);
    *at++ = conditions->pattern;
    *at++ = conditions->poison;
    *at++ = conditions->neighbours;
    uint8_t *flags = at++;
    *flags = conditions->serial_streams * FLAG_SERIAL_STREAMS | conditions->plan_first * FLAG_PLAN_FIRST;
    *at++ = input->count;
    for (enum item item = 0; item < ITEM_COUNT; item++) {
        const struct item_use *use = &conditions->items[item];
        if (!use->amount)
            continue;
        *flags |= item_flags[item];
        *at++ = use->amount;
        *at++ = use->amount >> 8;
        at = put_name(put_word(put_word(at, use->start), use->length), use->buffer);
    }
    for (size_t i = 0; i < input->count; i++) {
        const struct value *value = &input->values[i];
        *at++ = value->range.kind;
        at = put_word(put_name(at, value->name), value->number.integer);
    }
    return at - bytes;
}

struct reader {
    const uint8_t *bytes;
    size_t size, used;
};

static uint8_t take_byte(struct reader *reader)
{
    return reader->used < reader->size ? reader->bytes[reader->used++] : 0;
}

// Leaves alone what the bytes are too few to fill.
static void take_bytes(struct reader *reader, void *to, size_t count)
{
    count = MIN(count, reader->size - reader->used);
    memcpy(to, reader->bytes + reader->used, count);
    reader->used += count;
}

static uint64_t take_word(struct reader *reader)
{
    uint64_t word = 0;
    take_bytes(reader, &word, sizeof word);
    return le64toh(word);
}

static void take_items(struct reader *reader, uint8_t flags, struct conditions *conditions)
{
    memset(conditions->items, 0, sizeof conditions->items);
    conditions->if_accepted = flags >= FLAG_FIRST_ITEM;
    for (enum item item = 0; item < ITEM_COUNT; item++) {
        struct item_use *use = &conditions->items[item];
        if (!(flags & item_flags[item]))
            continue;
        use->amount = take_byte(reader);
        use->amount |= take_byte(reader) << 8;
        use->start = take_word(reader);
        use->length = take_word(reader);
        take_bytes(reader, use->buffer, take_byte(reader) % VALUE_NAME_SIZE);
    }
    conditions->items[ITEM_SPECIAL_VALUES].amount %= SPECIAL_COUNT;
    conditions->items[ITEM_STRIDED_VIEWS].amount %= STRIDES_COUNT;
}

size_t input_unpack(const uint8_t *bytes, size_t size, struct input *input)
{
    struct reader reader = {bytes, size, 0};
    struct conditions *conditions = &input->conditions;
    conditions->seed = take_word(&reader);
    conditions->schedule = take_word(&reader);
    conditions->pattern = take_byte(&reader) % PATTERN_COUNT;
    conditions->poison = take_byte(&reader) % POISON_COUNT;
    conditions->neighbours = take_byte(&reader) % NEIGHBOURS_COUNT;
    const uint8_t flags = take_byte(&reader);
    conditions->serial_streams = flags & FLAG_SERIAL_STREAMS;
    conditions->plan_first = flags & FLAG_PLAN_FIRST;

    const size_t count = take_byte(&reader) % (INPUT_MAX_VALUES + 1);
    take_items(&reader, flags, conditions);
    for (input->count = 0; input->count < count && reader.used < size; input->count++) {
        struct value *value = &input->values[input->count];
        *value = (struct value){.range.kind = take_byte(&reader) % VALUE_KIND_COUNT};
        take_bytes(&reader, value->name, take_byte(&reader) % VALUE_NAME_SIZE);
        value->number.integer = (int64_t)take_word(&reader);
    }
    return reader.used;
}
