// Loads and stores through surface objects. The first coordinate counts bytes.
#include "base/text.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

enum boundary { BOUNDARY_CLAMP, BOUNDARY_ZERO, BOUNDARY_TRAP };

// The sources, behind which a store has its values. A layer counts as the third coordinate.
enum { HANDLE, COORDINATES, AXES = 3, VALUES = COORDINATES + AXES };

// False if the lane makes no access, or faults.
static bool find_texel(struct warp *warp, const struct step *step, uint32_t lane, uint32_t width,
                       uint64_t *address)
{
    const struct executor *executor = warp->executor;
    const uint64_t index = operand_value(warp, step, step->destination_count + HANDLE, lane) - 1;
    const struct texture *surface =
        index < executor->textures.count ? &executor->textures.items[index] : NULL;
    if (!surface || !surface->channels || !surface->is_surface) {
        struct fault *fault = raise_fault(warp, step, lane, FAULT_FREED);
        TEXT_SET(fault->detail, "an access to a surface object that was destroyed, or never made");
        return false;
    }
    const uint64_t strides[AXES] = {1, surface->pitch, surface->pitch * surface->extents[1]};
    const uint64_t extents[AXES] = {surface->pitch & -(uint64_t)width, surface->extents[1],
                                    MAX(surface->depth, 1)};
    *address = surface->address;
    for (uint32_t axis = 0; axis < AXES; axis++) {
        const int32_t given =
            (int32_t)operand_value(warp, step, step->destination_count + COORDINATES + axis, lane);
        const bool is_outside = given < 0 || (uint64_t)given >= extents[axis];
        if (is_outside && step->number == BOUNDARY_TRAP) {
            struct fault *fault = raise_fault(warp, step, lane, FAULT_OUT_OF_BOUNDS);
            TEXT_SET(fault->detail, "%c is %d in a surface that has %llu %s", 'x' + axis, given,
                     (unsigned long long)extents[axis],
                     (const char *[]){"bytes in a row", "rows", "slices or layers"}[axis]);
        }
        if (is_outside && step->number != BOUNDARY_CLAMP)
            return false;
        *address += strides[axis] * (!is_outside ? (uint64_t)given
                                     : given < 0 ? 0
                                                 : extents[axis] - (axis ? 1 : width));
    }
    return true;
}

static const struct step *run_surface(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const bool loads = step->destination_count;
    const uint32_t bytes = step->element_bytes, count = step->operand_count - VALUES;
    FOR_LANES (lane, lanes) {
        uint8_t texel[WIDEST_ROW] = {0};
        uint64_t address;
        for (uint32_t i = 0; !loads && i < count; i++)
            write_element(texel + i * bytes, bytes, operand_value(warp, step, VALUES + i, lane));
        if (find_texel(warp, step, lane, bytes * count, &address))
            access_one(warp, step, lane, loads ? ACCESS_READ : ACCESS_WRITE, address, texel, bytes * count);
        if (has_faulted(warp->executor))
            return NULL;
        for (uint32_t i = 0; loads && i < count; i++)
            set_operand_value(warp, step, i, lane, read_element(texel + i * bytes, bytes));
    }
    return step + 1;
}

// suld.b.2d.b32.trap {results}, [handle, {coordinates}]; sust has the two the other way round.
void decode_surface(struct decoder *decoder)
{
    static const char *const geometries[] = {"1d", "2d", "3d", "a1d", "a2d"}, *const boundaries[] = {"clamp",
                                                                                                     "zero"};
    // Where each axis stands among the coordinates.
    static const int positions[][AXES] = {{0, -1, -1}, {0, 1, -1}, {0, 1, 2}, {1, -1, 0}, {1, 2, 0}};
    const struct ptx_instruction *instruction = decoder->instruction;
    const enum ptx_type type = instruction->types[0];
    const bool loads = instruction->opcode == PTX_OP_SULD;
    const struct ptx_operand *values = operand_at(decoder, !loads), *address = operand_at(decoder, loads);
    const uint32_t geometry = which_modifier(decoder, geometries, COUNT_OF(geometries));
    if (geometry == COUNT_OF(geometries) || !has_modifier(decoder, "b") || address->item_count != 2 ||
        !ptx_type_bytes(type) || ptx_type_bytes(type) > sizeof(uint64_t) ||
        ptx_type_bytes(type) * instruction->vector > WIDEST_ROW) {
        refuse_form(decoder);
        return;
    }
    for (uint32_t i = 0; loads && i < instruction->vector; i++)
        add_destination(decoder, element_at(values, i), type);
    add_source(decoder, &address->items[0], PTX_B64);
    for (const int *position = positions[geometry]; position < positions[geometry] + AXES; position++)
        add_source_register(
            decoder,
            *position < 0
                ? constant_register(decoder, 0, SHAPE_NARROW)
                : source_register(decoder, element_at(&address->items[1], (size_t)*position), PTX_S32));
    for (uint32_t i = 0; !loads && i < instruction->vector; i++)
        add_source(decoder, element_at(values, i), type);
    emit_step(decoder, (struct step){.run = run_surface,
                                     .element_bytes = (uint8_t)ptx_type_bytes(type),
                                     .number = which_modifier(decoder, boundaries, COUNT_OF(boundaries))});
}
