// An input as the bytes that AFL++ stores. Campaign folders hold them, so the form is fixed:
//
//   input = seed:8 schedule:8 pattern:1 poison:1 neighbours:1 flags:1 count:1 item... value...
//   item  = amount:2 start:8 length:8 name
//   value = kind:1 name number:8
//   name  = length:1 byte...
//
// The upper five flags say which items follow. They count only where the target accepts them.
// Numbers are little-endian. Values go by name, so the bytes outlive edits to their target.
#pragma once

#include "case/input.h"

enum {
    PACKED_HEADER_BYTES = 21,
    PACKED_MAX_BYTES =
        PACKED_HEADER_BYTES + ITEM_COUNT * (VALUE_NAME_SIZE + 18) + INPUT_MAX_VALUES * (VALUE_NAME_SIZE + 9),
};

// Writes at most PACKED_MAX_BYTES, and returns how many.
size_t input_pack(const struct input *input, uint8_t *bytes);
// Any bytes decode; missing ones count as zeros. Returns how many were used. Of its range, a value knows only
// the kind.
size_t input_unpack(const uint8_t *bytes, size_t size, struct input *input);

struct packed_input {
    uint32_t size;
    uint8_t bytes[PACKED_MAX_BYTES];
};
