// Compilers copy accumulators freely, and leave it to ptxas to give the copies one register. So a mov only
// passes on what is known of its source, and a spill is no use at all.
#include "executor/matrix/in_flight.h"

#include "base/text.h"
#include "executor/matrix/common.h"
#include "executor/report.h"

#include <stdlib.h>

// The watched registers of one instruction.
struct touched {
    uint32_t write_count, count; // those that are written come first
    uint32_t marks[];
};

typedef ARRAY(const struct ptx_variable *) register_list;

static void list_registers(const struct ptx_operand *operand, register_list *list)
{
    if (operand->kind == PTX_OPERAND_REGISTER)
        ARRAY_PUSH(*list, operand->variable);
    for (size_t i = 0; i < operand->item_count; i++)
        list_registers(&operand->items[i], list);
}

static bool is_product(const struct ptx_instruction *instruction)
{
    return instruction->opcode == PTX_OP_WGMMA && instruction->operand_count > 2;
}

// Returns how many are written. Of a wgmma, only D and an A in registers count.
static size_t registers_of(const struct ptx_instruction *instruction, register_list *list)
{
    const size_t count = !is_product(instruction)                              ? instruction->operand_count
                         : instruction->operands[1].kind == PTX_OPERAND_VECTOR ? 2
                                                                               : 1;
    size_t written = 0;
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        list_registers(&instruction->operands[i], list);
        written = i == 0 && ptx_writes_first_operand(instruction) ? list->count : written;
    }
    return written;
}

static uint32_t *mark_number(const struct decoder *decoder, const struct ptx_variable *variable)
{
    return &decoder->marks[variable->index];
}

// Watches the registers of a wgmma, or those of a mov of which one is watched. Returns whether any is new.
static bool watch(struct decoder *decoder, const struct ptx_instruction *instruction, register_list *list)
{
    bool is_wanted = is_product(instruction), has_new = false;
    if (!is_wanted && instruction->opcode != PTX_OP_MOV)
        return false;
    registers_of(instruction, list);
    for (size_t i = 0; i < list->count; i++)
        is_wanted |= *mark_number(decoder, list->items[i]) != 0;
    for (size_t i = 0; is_wanted && i < list->count; i++)
        if (!*mark_number(decoder, list->items[i])) {
            *mark_number(decoder, list->items[i]) = ++decoder->program->mark_count;
            has_new = true;
        }
    return has_new;
}

// Unoptimized code keeps its accumulators in memory, and ptxas then waits for each wgmma.
void choose_watched_registers(struct decoder *decoder)
{
    const struct ptx_function *function = decoder->routine->function;
    bool has_new = false;
    for (size_t i = 0; i < function->instruction_count; i++)
        has_new |= is_product(&function->instructions[i]) && !function->module->is_debug;
    decoder->marks =
        has_new ? arena_allocate(&decoder->program->arena, function->register_count, sizeof(uint32_t)) : NULL;
    register_list list = {0};
    while (has_new) {
        has_new = false;
        for (size_t i = 0; i < function->instruction_count; i++)
            has_new |= watch(decoder, &function->instructions[i], &list);
    }
    free(list.items);
}

static struct register_mark *mark_at(struct warp *warp, const struct step *step, uint32_t index)
{
    const struct touched *touched = step->form;
    while (warp->in_flight.marks.count <= warp->launch->program->mark_count)
        ARRAY_PUSH(warp->in_flight.marks, (struct register_mark){0});
    return &warp->in_flight.marks.items[touched->marks[index]];
}

static bool is_in_flight(const struct warp *warp, const struct register_mark *mark)
{
    return mark->group > warp->in_flight.completed;
}

static const struct step *report_use(struct warp *warp, const struct step *step, uint32_t lanes,
                                     const struct register_mark *mark, enum access_kind access)
{
    struct fault *fault = raise_fault(warp, step, first_lane(lanes), FAULT_RACE);
    fault->actor.access = access;
    fault->space = PTX_REG;
    fault->other = thread_actor(warp->launch, warp->first_thread + first_lane(lanes), mark->product);
    fault->other.access = mark->is_accumulator ? ACCESS_WRITE : ACCESS_READ;
    TEXT_SET(fault->detail,
             "%s of %s while the wgmma that %s it is in flight: ", access == ACCESS_READ ? "read" : "write",
             mark->is_accumulator ? "an accumulator" : "a register of matrix A",
             mark->is_accumulator ? "writes" : "reads");
    if (mark->group > warp->in_flight.commits)
        TEXT_APPEND(fault->detail, "wgmma.commit_group and wgmma.wait_group 0 must come first");
    else
        TEXT_APPEND(fault->detail, "wgmma.wait_group %u must come first",
                    warp->in_flight.commits - mark->group);
    return NULL;
}

// Reading a register of A does no harm.
static const struct step *check_reads(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct touched *touched = step->form;
    for (uint32_t i = touched->write_count; i < touched->count; i++) {
        const struct register_mark *mark = mark_at(warp, step, i);
        if (is_in_flight(warp, mark) && mark->is_accumulator)
            return report_use(warp, step, lanes, mark, ACCESS_READ);
    }
    return step + 1;
}

static const struct step *check_instruction(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct touched *touched = step->form;
    if (!check_reads(warp, step, lanes))
        return NULL;
    for (uint32_t i = 0; i < touched->write_count; i++) {
        struct register_mark *mark = mark_at(warp, step, i);
        if (is_in_flight(warp, mark))
            return report_use(warp, step, lanes, mark, ACCESS_WRITE);
        *mark = (struct register_mark){.written_at = warp->in_flight.waits + 1};
    }
    return step + 1;
}

static const struct step *pass_on(struct warp *warp, const struct step *step, uint32_t lanes)
{
    (void)lanes;
    const struct touched *touched = step->form;
    struct register_mark passed = {0};
    for (uint32_t i = touched->write_count; i < touched->count; i++) {
        const struct register_mark *mark = mark_at(warp, step, i);
        if (mark->is_accumulator && mark->group >= passed.group)
            passed = *mark;
        passed.written_at = MAX(passed.written_at, mark->written_at);
    }
    for (uint32_t i = 0; i < touched->write_count; i++)
        *mark_at(warp, step, i) = passed;
    return step + 1;
}

// Compilers move writes of registers across a fence, which ptxas makes up for. They do not move a fence
// across a wait, so only an accumulator that has no fence at all since the latest wait counts.
static const char *missing_fence(struct warp *warp, const struct step *step)
{
    const struct touched *touched = step->form;
    const struct in_flight *state = &warp->in_flight;
    if (!state->fenced_at)
        return "the first wgmma of a warp needs a wgmma.fence before it";
    for (uint32_t i = 0; state->fenced_at <= state->waits && i < touched->write_count; i++)
        if (mark_at(warp, step, i)->written_at > state->waits)
            return "an accumulator is written and then given to wgmma, with no wgmma.fence between the two";
    return NULL;
}

static const struct step *check_product(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct touched *touched = step->form;
    const char *missing = missing_fence(warp, step);
    if (missing) {
        TEXT_SET(raise_fault(warp, step, first_lane(lanes), FAULT_RACE)->detail, "%s", missing);
        return NULL;
    }
    if (!check_reads(warp, step, lanes))
        return NULL;
    for (uint32_t i = 0; i < touched->count; i++)
        *mark_at(warp, step, i) = (struct register_mark){.product = step,
                                                         .group = warp->in_flight.commits + 1,
                                                         .is_accumulator = i < touched->write_count};
    return step + 1;
}

static bool is_spill(const struct ptx_instruction *instruction)
{
    return instruction->opcode == PTX_OP_ST &&
           (instruction->space == PTX_LOCAL || instruction->space == PTX_PARAM);
}

void emit_register_check(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    if (!decoder->marks || is_spill(instruction))
        return;
    register_list list = {0};
    const size_t written = registers_of(instruction, &list);
    const size_t bytes = sizeof(struct touched) + list.count * sizeof(uint32_t);
    struct touched *touched = memory_allocate(bytes, 1);
    for (size_t i = 0; i < list.count; i++)
        if (*mark_number(decoder, list.items[i])) {
            touched->marks[touched->count++] = *mark_number(decoder, list.items[i]);
            touched->write_count += i < written;
        }
    if (touched->count)
        emit_matrix_step(decoder,
                         (struct step){.run = is_product(instruction)             ? check_product
                                              : instruction->opcode == PTX_OP_MOV ? pass_on
                                                                                  : check_instruction},
                         touched, bytes);
    free(touched);
    free(list.items);
}

void in_flight_fence(struct warp *warp)
{
    warp->in_flight.fenced_at = warp->in_flight.waits + 1;
}

void in_flight_commit(struct warp *warp)
{
    warp->in_flight.commits++;
}

void in_flight_wait(struct warp *warp, uint32_t pending)
{
    struct in_flight *state = &warp->in_flight;
    state->completed = MAX(state->completed, state->commits - MIN(state->commits, pending));
    state->waits++;
}
