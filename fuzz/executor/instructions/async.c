#include "executor/instructions/async.h"

#include "executor/arithmetic/perturbed.h"

void use_async_proxy(struct decoder *decoder)
{
    decoder->program->uses_async_proxy = true;
    decoder->program->reach = REACH_GRID;
}

struct async async_begin(struct warp *warp, uint32_t lane, enum async_kind kind)
{
    return (struct async){kind, .number = is_checking(warp->executor)
                                              ? checkers_issue_in_group(warp, lane, kind)
                                              : ASYNC_ENDED};
}

void async_commit(struct warp *warp, uint32_t lanes, enum async_kind kind)
{
    if (is_checking(warp->executor))
        checkers_commit_group(warp, lanes, kind);
}

void async_wait(struct warp *warp, uint32_t lanes, enum async_kind kind, uint32_t pending)
{
    if (is_checking(warp->executor))
        checkers_wait_group(warp, lanes, kind, pending);
}

uint8_t *async_access(struct warp *warp, const struct step *step, uint32_t lane, const struct async *work,
                      enum access_kind kind, uint64_t address, uint32_t bytes)
{
    struct access access;
    access_at(&access, warp, step, kind, 1U << lane, access.widened.wide, bytes);
    access.widened.wide[0] = access.widened.wide[lane] = address;
    access.alignment = work->kind == ASYNC_STORE ? bytes : WIDEST_ROW;
    access.async = work;
    if (!access_next(&access))
        return NULL;
    const bool repeats = work->values && memcmp(access_memory(&access, lane), work->values, bytes) == 0;
    access.changed = kind == ACCESS_READ || repeats ? 0 : access.lanes;
    access_announce(&access);
    return has_faulted(warp->executor) ? NULL : access_memory(&access, lane);
}

void async_deliver(const struct executor *executor, uint8_t *memory, const uint8_t *from, uint32_t bytes,
                   atomic_function *update, enum ptx_type type)
{
    struct noise *noise = executor->settings.noise;
    const uint32_t size = ptx_type_bytes(type);
    if (!update)
        memmove(memory, from, bytes);
    for (uint32_t done = 0; update && done < bytes; done += size) {
        const uint64_t old = read_element(memory + done, size), given = read_element(from + done, size);
        const uint64_t updated = update(old, given, given);
        const bool may_round = noise && updated != old && updated != given;
        write_element(memory + done, size,
                      may_round ? atomic_perturb(noise, type, old, given, updated) : updated);
    }
}

// An offset between the objects goes to the one before it, which a report can then name.
uint64_t descriptor_address(const struct warp *warp, uint32_t offset)
{
    uint64_t nearest = SHARED_OFFSETS, address = SHARED_REGION.base + offset;
    for (size_t cell = SHARED_RESERVED; cell < warp->launch->program->shared.count; cell++) {
        const struct object *object = &warp->block->shared.items[cell];
        const uint64_t distance = (offset - object->start) % SHARED_OFFSETS;
        if (object->bytes && distance < nearest) {
            nearest = distance;
            address = object->start + distance;
        }
    }
    return address;
}

uint64_t lane_address(const struct warp *warp, const struct step *step, uint32_t index, uint32_t lane,
                      enum ptx_space space)
{
    const uint64_t address = operand_value(warp, step, index, lane);
    return space == PTX_SHARED ? SHARED_REGION.base | (uint32_t)address : address;
}

void add_whole_address(struct decoder *decoder, const struct ptx_operand *address)
{
    struct ptx_operand plain = *address;
    plain.item_count = MIN(plain.item_count, 1);
    const uint8_t position = decoder->operand_count;
    const int64_t displacement = add_address(decoder, &plain);
    if (displacement && decoder->operand_count > position)
        decoder->operands[position] = displaced_register(decoder, decoder->operands[position], displacement);
}
