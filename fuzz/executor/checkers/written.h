// The map of an object's bytes that have been written.
#pragma once

#include "executor/checkers/state.h"

enum { WRITTEN = 0xff };

void written_check_read(const struct access *access);
// Returns the lanes that wrote some byte for the first time.
uint32_t written_note_write(const struct access *access);
void written_note_transfer(struct checkers *checkers, uint64_t to, uint64_t from, uint64_t bytes);
uint8_t *written_make_map(const struct checkers *checkers, struct object *object);

// If not, all of it is written.
INLINE bool is_tracked(const struct checkers *checkers, const struct object *object)
{
    return object->shadow.written.era == checkers->era && object->shadow.written.missing;
}

// Of an object that is tracked.
INLINE uint8_t *written_map(const struct checkers *checkers, struct object *object)
{
    const struct written *written = &object->shadow.written;
    return __builtin_expect(written->map_is_stale || written->map.bytes < object->bytes, false)
               ? written_make_map(checkers, object)
               : written->map.memory;
}

// Whether all the marks of an access are `mark`.
INLINE bool are_marked(const uint8_t *marks, uint32_t width, uint8_t mark)
{
    const uint64_t word = mark * UINT64_C(0x0101010101010101);
    if (width == 1 || width == 2 || width == 4 || width == 8)
        return read_element(marks, width) == extend(word, 8 * width, false);
    if (width == 16)
        return read_element(marks, 8) == word && read_element(marks + 8, 8) == word;
    return marks[0] == mark && !memcmp(marks, marks + 1, width - 1);
}

// Returns whether some byte was unwritten.
INLINE bool mark_written(struct object *object, uint8_t *marks, uint32_t width)
{
    if (are_marked(marks, width, WRITTEN))
        return false;
    object->shadow.written.missing -= are_marked(marks, width, 0) ? width : 0;
    if (width == 1 || width == 2 || width == 4 || width == 8)
        write_element(marks, width, UINT64_MAX);
    else if (width == 16)
        memset(marks, WRITTEN, 16);
    else
        memset(marks, WRITTEN, width);
    return true;
}
