// Tracks which bytes have been written, and warns of each read of the others.
#include "executor/checkers/written.h"

#include "base/text.h"
#include "executor/dispatch.h"
#include "executor/report.h"

uint8_t *written_make_map(const struct checkers *checkers, struct object *object)
{
    struct written *written = &object->shadow.written;
    if (!is_tracked(checkers, object) || (!written->map_is_stale && written->map.bytes < object->bytes)) {
        zeros_reserve(&written->map, object->bytes);
        memset(written->map.memory, WRITTEN, object->bytes);
    } else if (written->map_is_stale) {
        zeros_clear(&written->map, object->bytes);
    }
    written->era = checkers->era;
    written->map_is_stale = false;
    return written->map.memory;
}

// For a caller that may mark bytes as unwritten, and does not count them.
static uint8_t *map_to_change(const struct checkers *checkers, struct object *object)
{
    uint8_t *map = written_make_map(checkers, object);
    object->shadow.written.missing = UINT64_MAX;
    object->shadow.written.losses++;
    return map;
}

const uint8_t *checkers_written_bytes(struct checkers *checkers, struct object *object)
{
    return is_tracked(checkers, object) ? written_map(checkers, object) : NULL;
}

void checkers_unwritten(struct checkers *checkers, struct object *object, uint64_t offset, uint64_t bytes)
{
    memset(map_to_change(checkers, object) + offset, 0, bytes);
}

static bool uses_unwritten_byte(const struct access *access, const uint8_t *map)
{
    const uint32_t used = access->step->used_bytes;
    for (uint32_t i = 0; i < access->width; i++)
        if (!map[i] && (!used || used >> i % 8 & 1))
            return true;
    return false;
}

static void warn_of_read(const struct access *access, uint32_t lane)
{
    const struct step *step = access->step;
    // Unoptimized, the toolkit's own code copies empty and padded structs all the time.
    const bool is_toolkits_local = access->variable->space == PTX_LOCAL &&
                                   step->blamed != step->instruction &&
                                   blamed_step(access->warp, step, lane)->blamed;
    if (is_toolkits_local || (access->kind == ACCESS_ATOMIC && ptx_has(step->instruction, "exch")))
        return;
    struct fault *warning =
        raise_warning(access->warp, access->step, lane, FAULT_UNINITIALIZED, access->variable->space);
    if (warning) {
        warning->actor.access = access->kind;
        report_place(warning, access->variable, access_address(access, lane), access->width);
    }
}

static bool is_row_of_words(const struct access *access)
{
    return access->is_contiguous && access->width == sizeof(uint32_t);
}

VECTOR_FUNCTION(uint32_t, unwritten_in_row, (const struct access *access, const uint8_t *map), (access, map))
{
    union lanes marks;
    read_lanes(&marks, map + access->offsets[0], SHAPE_NARROW);
    return access->lanes & ~lanes_equal_to(&marks, UINT32_MAX);
}

// True only if every lane is sure to find its bytes written.
VECTOR_FUNCTION(bool, is_plainly_written, (const struct access *access, const uint8_t *map), (access, map))
{
    if (is_row_of_words(access))
        return !unwritten_in_row(access, map);
    return access->is_contiguous && !memchr(map + access->offsets[0], 0, WARP_LANES * access->width);
}

void written_check_read(const struct access *access)
{
    const struct checkers *checkers = access->warp->executor->checkers;
    if (!is_tracked(checkers, access->object))
        return;
    const uint8_t *map = written_map(checkers, access->object);
    FOR_LANES (lane, is_plainly_written(access, map) ? 0 : access->lanes)
        if (!are_marked(map + access->offsets[lane], access->width, WRITTEN) &&
            uses_unwritten_byte(access, map + access->offsets[lane])) {
            warn_of_read(access, lane);
            return;
        }
}

uint32_t written_note_write(const struct access *access)
{
    const struct checkers *checkers = access->warp->executor->checkers;
    if (!is_tracked(checkers, access->object))
        return 0;
    uint8_t *map = written_map(checkers, access->object);
    if (is_plainly_written(access, map))
        return 0;
    uint32_t first_writers = 0;
    FOR_ACCESS_LANES (lane, access)
        first_writers |= (uint32_t)mark_written(access->object, map + access->offsets[lane], access->width)
                         << lane;
    return first_writers;
}

void written_note_transfer(struct checkers *checkers, uint64_t to, uint64_t from, uint64_t bytes)
{
    const struct executor *executor = checkers->executor;
    if (!global_memory(executor, to, bytes))
        return;
    struct object *target = global_object(executor, to);
    struct object *source = global_memory(executor, from, bytes) ? global_object(executor, from) : NULL;
    if (source && is_tracked(checkers, source))
        memmove(map_to_change(checkers, target) + (to - target->start),
                written_map(checkers, source) + (from - source->start), bytes);
    else if (bytes == target->bytes)
        target->shadow.written.era = 0;
    else if (is_tracked(checkers, target))
        memset(written_map(checkers, target) + (to - target->start), WRITTEN, bytes);
}

void checkers_stray_shuffle(struct warp *warp, const struct step *step, uint32_t lane, uint32_t source)
{
    struct fault *warning = raise_warning(warp, step, lane, FAULT_UNINITIALIZED, PTX_REG);
    if (warning)
        TEXT_SET(warning->detail, "a shuffle reads lane %u, which %s", source,
                 has_lane(warp->live, source) ? "its mask leaves out" : "has exited or does not exist");
}
