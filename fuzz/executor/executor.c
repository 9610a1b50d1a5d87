// The executor's interface: memory, runs and launches.
#include "executor/executor.h"

#include "executor/checkers/checkers.h"
#include "executor/decode/decode.h"
#include "executor/grid.h"
#include "executor/launch.h"
#include "executor/repeats.h"

#include <stdlib.h>

struct executor *executor_create(void)
{
    struct executor *executor = memory_allocate(1, sizeof *executor);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        executor->slots[slot] = (struct object){.start = slot_start(slot), .space = PTX_GLOBAL};
    executor->heap.limit = DEFAULT_HEAP_LIMIT;
    executor->checkers = checkers_create(executor);
    return executor;
}

static void release_shadow(void *unused, void *object)
{
    (void)unused;
    shadow_release(&((struct object *)object)->shadow);
}

void executor_destroy(struct executor *executor)
{
    if (!executor)
        return;
    repeats_release(executor);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        shadow_release(&executor->slots[slot].shadow);
    sparse_release(&executor->small_slots, sizeof(struct object), release_shadow, NULL);
    for (size_t i = 0; i < executor->owned_programs.count; i++)
        program_destroy(executor->owned_programs.items[i]);
    free(executor->owned_programs.items);
    table_release(&executor->programs);
    grid_release(executor);
    heap_release(&executor->heap);
    link_release(&executor->link);
    checkers_destroy(executor->checkers);
    free(executor->prepared_children.items);
    free(executor->launched_children.items);
    free(executor->records.items);
    free(executor->footprint.starts.items);
    free(executor->warnings.items);
    free(executor->hidden.items);
    free(executor->textures.items);
    free(executor->parameter_memory);
    free(executor);
}

void executor_set_placer(struct executor *executor, struct placer placer)
{
    executor->link.placer = placer;
}

bool executor_load(struct executor *executor, const struct ptx_module *const *modules,
                   const struct numbering *numberings, size_t count, struct error *error)
{
    return link_load(&executor->link, modules, numberings, count, error);
}

void executor_unload(struct executor *executor, const struct ptx_module *module)
{
    if (!link_unit(&executor->link, module))
        return;
    repeats_forget(executor);
    link_unload(&executor->link, module);
    for (size_t i = executor->owned_programs.count; i-- > 0;) {
        struct program *program = executor->owned_programs.items[i];
        const struct ptx_function *kernel = kernel_routine(program)->function;
        if (link_unit(&executor->link, kernel->module))
            continue;
        checkers_forget_program(executor->checkers, program);
        for (enum decoding decoding = 0; decoding < DECODING_COUNT; decoding++)
            table_remove(&executor->programs, (uintptr_t)kernel, decoding);
        program_destroy(program);
        executor->owned_programs.items[i] = executor->owned_programs.items[--executor->owned_programs.count];
    }
    executor->fault = (struct fault){.kind = executor->fault.kind};
    executor->warnings.count = 0;
}

uint64_t executor_variable_address(const struct executor *executor, const struct ptx_module *module,
                                   const struct ptx_variable *variable, uint32_t ordinal)
{
    return link_address_on_device(&executor->link, link_variable_address(&executor->link, module, variable),
                                  ordinal);
}

void executor_set_device_count(struct executor *executor, uint32_t count)
{
    executor->link.copy_count = count > 1 ? count : 0;
}

void executor_enter_device(struct executor *executor, uint32_t ordinal)
{
    link_point_at_copies(&executor->link, ordinal);
}

void executor_leave_device(struct executor *executor)
{
    link_point_at_nothing(&executor->link);
    while (executor->hidden.count) {
        const struct hidden hidden = executor->hidden.items[--executor->hidden.count];
        hidden.object->bytes = hidden.bytes;
    }
}

void executor_hide_slot(struct executor *executor, uint32_t slot)
{
    struct object *object = slot_object(executor, slot);
    ARRAY_PUSH(executor->hidden, (struct hidden){object, object->bytes});
    object->bytes = 0;
}

void executor_begin_run(struct executor *executor, const struct executor_settings *settings)
{
    if (executor->records.count)
        repeats_release(executor);
    executor->settings = *settings;
    executor->fault.kind = FAULT_NONE;
    executor->stray.awaits_writing = false;
    executor->warnings.count = 0;
    executor->random = (struct random){settings->schedule};
    executor->nanoseconds = 0;
    heap_reuse_freed(&executor->heap);
    checkers_begin_run(executor->checkers);
}

const uint8_t *executor_written_bytes(struct executor *executor, uint32_t slot)
{
    return checkers_written_bytes(executor->checkers, slot_object(executor, slot));
}

void executor_set_poison(struct executor *executor, uint8_t poison)
{
    executor->settings.poison = poison;
}

void executor_set_slot(struct executor *executor, uint32_t slot, void *memory, uint64_t bytes)
{
    struct object *object = slot_object(executor, slot);
    if (!object) {
        object = sparse_make(&executor->small_slots, slot, sizeof *object);
        *object = (struct object){.start = slot_start(slot), .space = PTX_GLOBAL};
    }
    if (executor->records.count && object->memory)
        repeats_forget(executor);
    object->memory = memory;
    object->bytes = bytes;
    object->whole = NULL;
    object->is_shared_with_host = false;
    if (is_checking(executor))
        checkers_fresh_object(executor->checkers, object);
}

void executor_share_slot(struct executor *executor, uint32_t slot)
{
    slot_object(executor, slot)->is_shared_with_host = true;
}

void executor_set_piece(struct executor *executor, uint32_t slot, uint64_t address, uint64_t lead_bytes,
                        uint64_t bytes)
{
    struct object *around = global_object(executor, address);
    executor_set_slot(executor, slot, around->memory + (address - around->start), bytes);
    struct object *piece = slot_object(executor, slot);
    piece->whole = around->whole ? around->whole : around;
    piece->lead_bytes = lead_bytes;
}

void *executor_resolve(const struct executor *executor, uint64_t address, uint64_t bytes)
{
    return global_memory(executor, address, bytes);
}

void executor_set_feedback(struct executor *executor, struct feedback feedback)
{
    executor->settings.feedback = feedback;
}

void executor_set_heap_limit(struct executor *executor, uint64_t bytes)
{
    executor->heap.limit = bytes;
}

uint64_t executor_create_texture(struct executor *executor, const struct texture *texture)
{
    size_t index = 0;
    while (index < executor->textures.count && executor->textures.items[index].channels)
        index++;
    if (index == executor->textures.count)
        ARRAY_PUSH(executor->textures, *texture);
    executor->textures.items[index] = *texture;
    return index + 1;
}

void executor_destroy_texture(struct executor *executor, uint64_t handle)
{
    repeats_forget(executor);
    if (handle - 1 < executor->textures.count)
        executor->textures.items[handle - 1].channels = 0;
}

void executor_wait(struct executor *executor, uint32_t waiter, uint32_t signaller)
{
    if (is_checking(executor))
        checkers_wait(executor->checkers, waiter, signaller);
}

void executor_record(struct executor *executor, uint32_t event, uint32_t stream)
{
    if (is_checking(executor))
        checkers_record(executor->checkers, event, stream);
}

bool executor_has_waited(const struct executor *executor, uint32_t waiter, uint32_t signaller)
{
    return !is_checking(executor) || checkers_has_waited(executor->checkers, waiter, signaller);
}

void executor_note_transfer(struct executor *executor, const struct executor_transfer *transfer)
{
    if (!is_checking(executor) || !transfer->bytes)
        return;
    if (executor->records.count) {
        repeats_before_access(executor, transfer->timeline, transfer->from);
        repeats_before_access(executor, transfer->timeline, transfer->to);
    }
    checkers_transfer(executor->checkers, transfer);
}

bool executor_slot_is_in_use(struct executor *executor, uint32_t slot)
{
    return is_checking(executor) && checkers_is_in_use(executor->checkers, slot_object(executor, slot));
}

bool executor_host_conflicts(struct executor *executor, uint64_t address, uint64_t bytes,
                             enum access_kind access, struct actor *other)
{
    return checkers_host_conflicts(executor->checkers, address, bytes, access, other);
}

bool executor_transfer_covers(struct executor *executor, uint64_t address, uint64_t bytes)
{
    return checkers_transfer_covers(executor->checkers, address, bytes);
}

void executor_decode(struct executor *executor, const struct ptx_function *kernel)
{
    launch_decode(executor, kernel);
}

bool executor_launch(struct executor *executor, const struct executor_launch *launch, struct error *error)
{
    const struct executor_settings *settings = &executor->settings;
    const bool may_repeat = settings->skips_repeats && settings->full_checks && !settings->schedule &&
                            !settings->noise && !settings->calculations && !executor->link.copy_count;
    return (may_repeat ? repeats_launch : launch_run)(executor, launch, error);
}

const struct fault *executor_fault(const struct executor *executor)
{
    return has_faulted(executor) ? &executor->fault : NULL;
}

const struct fault *executor_warnings(const struct executor *executor, size_t *count)
{
    *count = executor->warnings.count;
    return executor->warnings.items;
}
