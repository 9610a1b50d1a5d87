// Copies between shared memory and the box of a tensor, and the instructions that change a tensor map.
//
// A box is a list of rows along the innermost axis. What lies outside the tensor is filled in by a load, and
// left out by a store. All else must lie within the buffer.
#include "base/text.h"
#include "executor/instructions/bulk.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"
#include "executor/tensor_map.h"

enum mode { TILED, IM2COL, FOUR_ROWS };

enum {
    CHUNK_BYTES = 16,
    LINE_BYTES = 128,
    LONGEST_ROW = TENSOR_BOX_LIMIT * sizeof(uint64_t),
    MOST_PIXELS = 1024
};

// A step's `value` is its number of axes, and this times its mode.
enum { MODE_UNIT = 8 };

struct box {
    const struct bulk_copy *copy;
    struct tensor_map map;
    enum mode mode;
    enum ptx_type type;
    atomic_function *update;
    uint32_t axes, element_bytes, row_bytes, pitch; // the last in shared memory
    int64_t position[TENSOR_AXES];                  // of the current row
};

// Counted from the first coordinate.
static int32_t source_of(const struct box *box, uint32_t index)
{
    const struct bulk_copy *copy = box->copy;
    const bool is_given = BULK_COORDINATES + index < copy->step->operand_count;
    return is_given ? (int32_t)operand_value(copy->warp, copy->step, BULK_COORDINATES + index, copy->lane)
                    : 0;
}

static int64_t extent_of(const struct box *box, uint32_t axis)
{
    return (int64_t)box->map.last_indices[axis] + 1;
}

// An im2col box runs through the pixels between its corners, and on into the next image.
static void move_to_next_row(struct box *box, uint32_t row)
{
    const struct tensor_map *map = &box->map;
    if (box->mode == FOUR_ROWS) {
        box->position[1] = source_of(box, 2 + row);
        return;
    }
    for (uint32_t axis = 1; axis < box->axes; axis++) {
        if (box->mode == IM2COL && axis == box->axes - 1) {
            box->position[axis]++;
            return;
        }
        const int64_t first = box->mode == IM2COL ? map->lower_corner[axis - 1] : source_of(box, axis);
        const int64_t end =
            box->mode == IM2COL ? extent_of(box, axis) + map->upper_corner[axis - 1] : first + map->box[axis];
        box->position[axis] += map->steps[axis];
        if (box->position[axis] < end)
            return;
        box->position[axis] = first;
    }
}

static uint64_t count_rows(const struct box *box)
{
    uint64_t rows = 1;
    for (uint32_t axis = 1; axis < box->axes; axis++)
        rows *= (box->map.box[axis] + box->map.steps[axis] - 1) / box->map.steps[axis];
    return box->mode == TILED ? rows : box->mode == IM2COL ? box->map.box[1] : 4;
}

// The part of the current row that lies within the tensor. An H100 stores whole chunks, even past its end.
struct span {
    uint64_t address;
    uint32_t skipped, bytes;
};

static struct span span_of_row(const struct box *box)
{
    const uint64_t unit = box->copy->loads ? 1 : CHUNK_BYTES / box->element_bytes;
    const int64_t first = MAX(box->position[0], 0),
                  end = MIN(box->position[0] + box->map.box[0],
                            (int64_t)align_up((uint64_t)extent_of(box, 0), unit));
    uint64_t address = box->map.address + (uint64_t)first * box->element_bytes;
    for (uint32_t axis = 1; axis < box->axes; axis++) {
        const int64_t index =
            box->position[axis] + (box->mode == IM2COL ? (uint16_t)source_of(box, box->axes + axis - 1) : 0);
        if (index < 0 || index >= extent_of(box, axis))
            return (struct span){0};
        address += (uint64_t)index * box->map.strides[axis - 1];
    }
    return first < end ? (struct span){address, (uint32_t)(first - box->position[0]) * box->element_bytes,
                                       (uint32_t)(end - first) * box->element_bytes}
                       : (struct span){0};
}

// Where a chunk lies in the tile. The pattern goes by the line's address, not by its place in the tile.
static uint32_t swizzled(const struct box *box, uint32_t offset)
{
    const uint32_t atom = CHUNK_BYTES * (box->map.atomicity + 1U), span = CHUNK_BYTES << box->map.swizzle;
    const uint32_t line = (uint32_t)(box->copy->shared + offset) / LINE_BYTES;
    return offset ^ (line * atom & (span - 1));
}

// To the nearest, and ties to even.
static void round_to_tf32(uint8_t *elements, uint32_t bytes)
{
    enum { DROPPED = 13, EXPONENT = 0x7f800000 };
    for (uint32_t done = 0; done < bytes; done += sizeof(float)) {
        const uint32_t bits = (uint32_t)read_element(elements + done, sizeof(float));
        const uint32_t rounded = bits + (1 << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1);
        if ((bits & EXPONENT) != EXPONENT)
            write_element(elements + done, sizeof(float), rounded >> DROPPED << DROPPED);
    }
}

static void load_row(const struct box *box, uint8_t *tile, uint32_t offset)
{
    enum { FILLING_NAN = 0x7ff7 };
    uint8_t row[LONGEST_ROW];
    const struct span span = span_of_row(box);
    const uint8_t *memory = span.bytes ? bulk_source(box->copy, span.address, span.bytes) : NULL;
    for (uint32_t done = 0; span.bytes < box->row_bytes && done < box->row_bytes; done += 2)
        write_element(row + done, 2, box->map.fills_with_nan ? FILLING_NAN : 0);
    if (memory)
        memcpy(row + span.skipped, memory, span.bytes);
    if (memory && box->map.element >= TENSOR_TF32)
        round_to_tf32(row + span.skipped, span.bytes);
    for (uint32_t done = 0; done < box->row_bytes; done += CHUNK_BYTES)
        memcpy(tile + swizzled(box, offset + done), row + done, CHUNK_BYTES);
}

static void store_row(const struct box *box, const uint8_t *tile, uint32_t offset)
{
    uint8_t row[LONGEST_ROW];
    const struct span span = span_of_row(box);
    for (uint32_t done = 0; done < box->row_bytes; done += CHUNK_BYTES)
        memcpy(row + done, tile + swizzled(box, offset + done), CHUNK_BYTES);
    uint8_t *memory =
        span.bytes ? bulk_destination(box->copy, span.address, span.bytes, box->type, row + span.skipped)
                   : NULL;
    if (memory)
        async_deliver(box->copy->warp->executor, memory, row + span.skipped, span.bytes, box->update,
                      box->type);
}

static bool is_valid(const struct tensor_map *map)
{
    if (map->last_axis >= TENSOR_AXES || map->element >= TENSOR_ELEMENT_COUNT || map->swizzle > 3 ||
        (map->atomicity && (map->swizzle < 3 || map->atomicity == 2 || map->atomicity > 3)))
        return false;
    bool fits = true;
    for (uint32_t axis = 0; axis <= map->last_axis; axis++) {
        const bool counts_pixels = map->is_im2col && axis;
        fits &= map->box[counts_pixels ? 1 : axis] - 1 < (counts_pixels ? MOST_PIXELS : TENSOR_BOX_LIMIT);
        fits &= !axis || (map->steps[axis] && map->strides[axis - 1] % CHUNK_BYTES == 0);
    }
    const uint32_t row_bytes = map->box[0] * ptx_type_bytes(tensor_element_type(map->element));
    return fits && row_bytes % CHUNK_BYTES == 0 &&
           (!map->swizzle || row_bytes <= (uint32_t)CHUNK_BYTES << map->swizzle);
}

// Returns false.
static bool refuse_copy(const struct bulk_copy *copy, enum fault_kind kind, const char *reason)
{
    struct fault *fault = raise_fault(copy->warp, copy->step, copy->lane, kind);
    TEXT_SET(fault->detail, "a tensor copy fails, as %s", reason);
    return false;
}

// The bits of an unsigned element serve for and, or and xor.
static atomic_function *reduction_of(const struct step *step, enum ptx_type type)
{
    struct ptx_instruction typed = *step->instruction;
    typed.types[0] = type;
    atomic_function *update = atomic_decode(&typed);
    typed.types[0] = ptx_type_bytes(type) == sizeof(uint64_t) ? PTX_B64 : PTX_B32;
    return update || ptx_type_bytes(type) < sizeof(uint32_t) ? update : atomic_decode(&typed);
}

// False after a fault. A GPU stops at each of these with an illegal instruction or a misaligned address.
static bool open_box(struct box *box)
{
    const struct bulk_copy *copy = box->copy;
    const uint8_t *map =
        async_access(copy->warp, copy->step, copy->lane, &(struct async){.kind = ASYNC_MAP_READ}, ACCESS_READ,
                     copy->other, TENSOR_MAP_BYTES);
    if (!map)
        return false;
    memcpy(&box->map, map, sizeof box->map);
    if (region_holds(LOCAL_REGION, copy->other) || region_holds(SHARED_REGION, copy->other))
        return refuse_copy(
            copy, FAULT_OUT_OF_BOUNDS,
            "its map is in local or shared memory; a kernel's parameter needs const __grid_constant__");
    if (copy->other % TENSOR_MAP_ALIGNMENT)
        return refuse_copy(copy, FAULT_MISALIGNED, "its map is not aligned to 64 bytes");
    if (!is_valid(&box->map))
        return refuse_copy(copy, FAULT_ASSERT, "its map is not a valid tensor map");
    if (box->map.last_axis + 1U != box->axes || box->map.is_im2col != (box->mode == IM2COL))
        return refuse_copy(copy, FAULT_ASSERT,
                           "its map is for another number of dimensions, or another mode");

    box->type = tensor_element_type(box->map.element);
    box->element_bytes = ptx_type_bytes(box->type);
    box->row_bytes = box->map.box[0] * box->element_bytes;
    box->pitch = box->map.swizzle ? (uint32_t)CHUNK_BYTES << box->map.swizzle : box->row_bytes;
    if (copy->step->semantics == ATOMIC && !(box->update = reduction_of(copy->step, box->type)))
        return refuse_copy(copy, FAULT_ASSERT, "its reduction does not exist for the elements of its map");
    if (copy->shared % LINE_BYTES)
        return refuse_copy(copy, FAULT_MISALIGNED, "its shared memory is not aligned to 128 bytes");
    for (uint32_t axis = 0; axis < box->axes; axis++)
        if ((box->position[axis] = source_of(box, axis)) < 0 && !copy->loads && box->mode == TILED)
            return refuse_copy(copy, FAULT_OUT_OF_BOUNDS, "it stores at a negative coordinate");
    return box->position[0] * box->element_bytes % CHUNK_BYTES == 0 ||
           refuse_copy(copy, FAULT_MISALIGNED, "its first coordinate is no multiple of 16 bytes");
}

uint32_t copy_tensor(const struct bulk_copy *copy)
{
    const struct executor *executor = copy->warp->executor;
    struct box box = {copy, .mode = (enum mode)(copy->step->value / MODE_UNIT),
                      .axes = (uint32_t)(copy->step->value % MODE_UNIT)};
    if (!open_box(&box))
        return 0;
    const uint32_t rows = (uint32_t)MIN(count_rows(&box), SHARED_OFFSETS);
    uint8_t *tile = copy->loads ? bulk_destination(copy, copy->shared, rows * box.pitch, box.type, NULL)
                                : bulk_source(copy, copy->shared, rows * box.pitch);
    for (uint32_t row = 0; row < rows && !has_faulted(executor); row++) {
        if (copy->loads)
            load_row(&box, tile, row * box.pitch);
        else
            store_row(&box, tile, row * box.pitch);
        move_to_next_row(&box, row);
    }
    if (tile && executor->fault.kind == FAULT_OUT_OF_BOUNDS)
        TEXT_SET(copy->warp->executor->fault.detail, "through a tensor map whose extents reach beyond it%s",
                 copy->loads ? "" : "; a store rounds each row up to 16 bytes");
    return rows * box.row_bytes;
}

int64_t add_tensor_sources(struct decoder *decoder, const struct ptx_operand *tensor, size_t *next_operand)
{
    static const char *const axes[] = {"1d", "2d", "3d", "4d", "5d"};
    static const char *const modes[] = {"im2col",         "im2col_no_offs", "tile::gather4",
                                        "tile::scatter4", "im2col::w",      "im2col::w::128"};
    static const enum mode meanings[] = {IM2COL, IM2COL, FOUR_ROWS, FOUR_ROWS, TILED, TILED, TILED};
    const uint32_t count = which_modifier(decoder, axes, TENSOR_AXES) + 1,
                   mode = which_modifier(decoder, modes, COUNT_OF(modes));
    if (count > TENSOR_AXES || tensor->item_count != 2 ||
        (meanings[mode] == TILED && mode < COUNT_OF(modes))) {
        refuse_form(decoder);
        return 0;
    }
    for (size_t i = 0; i < element_count(&tensor->items[1]); i++)
        add_source(decoder, element_at(&tensor->items[1], i), PTX_S32);
    const struct ptx_operand *offsets =
        has_modifier(decoder, "im2col") ? operand_at(decoder, (*next_operand)++) : NULL;
    for (size_t i = 0; offsets && i < element_count(offsets); i++)
        add_source(decoder, element_at(offsets, i), PTX_U16);
    return count + MODE_UNIT * meanings[mode];
}

#define FIELD(name, member, count, limit)                                                                  \
    {                                                                                                      \
        name, offsetof(struct tensor_map, member), sizeof((struct tensor_map){0}.member) / (count), count, \
            limit                                                                                          \
    }

static const struct field {
    const char *name;
    uint8_t offset, bytes, count;
    uint8_t limit; // of a constant that is supported; 0 for any value
} FIELDS[] = {
    FIELD("global_address", address, 1, 0),
    FIELD("rank", last_axis, 1, 0),
    FIELD("box_dim", box, TENSOR_AXES, 0),
    FIELD("global_dim", last_indices, TENSOR_AXES, 0),
    FIELD("global_stride", strides, TENSOR_AXES - 1, 0),
    FIELD("element_stride", steps, TENSOR_AXES, 0),
    FIELD("elemtype", element, 1, TENSOR_ELEMENT_COUNT),
    FIELD("interleave_layout", unused, 1, 1),
    FIELD("swizzle_mode", swizzle, 1, 4),
    FIELD("swizzle_atomicity", atomicity, 1, 4),
    FIELD("fill_mode", fills_with_nan, 1, 2),
};

// `number` is the field, and `value` the axis. Before PTX 8.5 a stride counted in units of 16 bytes.
static const struct step *run_replace(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct field *field = &FIELDS[step->number];
    FOR_LANES (lane, lanes) {
        uint64_t value = operand_value(warp, step, 1, lane);
        if (field->offset == offsetof(struct tensor_map, last_indices))
            value--;
        if (field->offset == offsetof(struct tensor_map, strides) &&
            step->instruction->function->module->version < 85)
            value *= CHUNK_BYTES;
        const uint64_t address = lane_address(warp, step, 0, lane, step->space) + field->offset +
                                 (uint64_t)step->value * field->bytes;
        access_one(warp, step, lane, ACCESS_WRITE, address, &value, field->bytes);
    }
    return next_step(warp, step);
}

// The warp copies as one, between two meetings.
static const struct step *run_map_copy(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const uint32_t lane = first_lane(lanes);
    const uint64_t to = lane_address(warp, step, 0, lane, PTX_GLOBAL),
                   from = lane_address(warp, step, 1, lane, PTX_SHARED);
    uint8_t chunk[CHUNK_BYTES];
    for (uint32_t done = 0; done < TENSOR_MAP_BYTES; done += CHUNK_BYTES)
        if (!access_one(warp, step, lane, ACCESS_READ, from + done, chunk, CHUNK_BYTES) ||
            !access_one(warp, step, lane, ACCESS_WRITE, to + done, chunk, CHUNK_BYTES))
            return NULL;
    return step + 1;
}

void decode_tensormap(struct decoder *decoder)
{
    if (has_modifier(decoder, "cp_fenceproxy")) {
        emit_syncwarp(decoder);
        add_whole_address(decoder, operand_at(decoder, 0));
        add_whole_address(decoder, operand_at(decoder, 1));
        emit_step(decoder, (struct step){.run = run_map_copy});
        emit_syncwarp(decoder);
        decode_fence(decoder);
        return;
    }
    const struct field *field = FIELDS;
    while (field + 1 < FIELDS + COUNT_OF(FIELDS) && !has_modifier(decoder, field->name))
        field++;
    const int64_t axis = field->count > 1 ? operand_at(decoder, 1)->value : 0;
    const struct ptx_operand *value = operand_at(decoder, field->count > 1 ? 2 : 1);
    if (!has_modifier(decoder, field->name) || (uint64_t)axis >= TENSOR_AXES ||
        (field->limit && (uint64_t)value->value >= field->limit))
        refuse_form(decoder);
    // There is no stride behind the last axis, though programs set one.
    if (axis >= field->count)
        return;
    add_whole_address(decoder, operand_at(decoder, 0));
    add_source(decoder, value, decoder->instruction->types[0]);
    emit_step(decoder, (struct step){.run = run_replace,
                                     .space = decoder->instruction->space,
                                     .number = (uint32_t)(field - FIELDS),
                                     .value = axis});
}
