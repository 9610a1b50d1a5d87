// Lays out a program's parameters, shared memory and frames, and finds the addresses of variables.
#include "executor/operands/decoder.h"
#include "executor/warp.h"

// Enough for the widest access.
enum { VARIABLE_ALIGNMENT = 16 };

static struct layout append(uint64_t *bytes, const struct ptx_variable *variable, uint32_t alignment)
{
    const struct layout layout = {variable->name, align_up(*bytes, alignment), variable->bytes,
                                  .space = variable->space};
    *bytes = layout.offset + layout.bytes;
    return layout;
}

// A child launch fills a buffer in this same layout.
void lay_out_parameters(struct program *program, const struct ptx_function *kernel)
{
    struct layout *parameters = arena_allocate(&program->arena, kernel->parameter_count, sizeof *parameters);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        parameters[i] = append(&program->parameter_bytes, kernel->parameters[i],
                               MAX(kernel->parameters[i]->alignment, 1));
    program->parameters = parameters;
}

static size_t parameter_position(const struct ptx_function *function, const struct ptx_variable *variable)
{
    size_t position = 0;
    while (position < function->parameter_count && function->parameters[position] != variable)
        position++;
    return position;
}

const struct layout *kernel_parameter(const struct decoder *decoder, const struct ptx_variable *variable)
{
    const size_t position = parameter_position(decoder->kernel, variable);
    return position < decoder->kernel->parameter_count ? &decoder->program->parameters[position] : NULL;
}

static const struct layout *lay_out_formals(struct program *program, struct routine *routine,
                                            const struct ptx_variable *const *formals, size_t count)
{
    struct layout *layouts = arena_allocate(&program->arena, count, sizeof *layouts);
    for (size_t i = 0; i < count; i++)
        layouts[i] = formals[i]->space == PTX_REG
                         ? append(&routine->frame_bytes, formals[i], VARIABLE_ALIGNMENT)
                         : routine->locals[formals[i]->index];
    return layouts;
}

static void lay_out_space(struct routine *routine, struct layout *locals, enum ptx_space space)
{
    const struct ptx_function *function = routine->function;
    for (size_t i = 0; i < function->variable_count; i++) {
        const struct ptx_variable *variable = function->variables[i];
        const bool is_launch_parameter =
            function->is_kernel && parameter_position(function, variable) < function->parameter_count;
        if (variable->space == space && !is_launch_parameter)
            locals[i] = append(&routine->frame_bytes, variable, VARIABLE_ALIGNMENT);
    }
}

void lay_out_frame(struct program *program, struct routine *routine)
{
    const struct ptx_function *function = routine->function;
    struct layout *locals = arena_allocate(&program->arena, function->variable_count, sizeof *locals);
    routine->locals = locals;
    lay_out_space(routine, locals, PTX_LOCAL);
    routine->local_bytes = routine->frame_bytes;
    lay_out_space(routine, locals, PTX_PARAM);
    routine->parameters = lay_out_formals(program, routine, function->parameters, function->parameter_count);
    routine->results = lay_out_formals(program, routine, function->results, function->result_count);
    routine->frame_bytes = align_up(routine->frame_bytes, VARIABLE_ALIGNMENT);
}

static void use_shared_memory(struct program *program)
{
    program->needs_whole_blocks = true;
    for (size_t cell = program->shared.count; cell < SHARED_FIRST_STATIC; cell++)
        ARRAY_PUSH(program->shared, (struct layout){.start = cell_start(SHARED_REGION, cell)});
    program->shared.items[SHARED_DYNAMIC].name = "dynamic shared memory";
    program->shared.items[SHARED_DYNAMIC].start =
        cell_start(SHARED_REGION, SHARED_DYNAMIC) + RESERVED_SHARED_BYTES;
}

// Static variables take their offsets from the top down, as dynamic memory has no size yet. Each is aligned
// as well as it could be by luck on a GPU.
static uint64_t next_static_start(const struct program *program, const struct ptx_variable *variable)
{
    enum { WIDEST_SWIZZLE_PATTERN = 1024 };
    const size_t cell = program->shared.count;
    const uint64_t above = cell > SHARED_FIRST_STATIC ? program->shared.items[cell - 1].start : 0;
    uint64_t alignment = MAX(variable->alignment, VARIABLE_ALIGNMENT);
    while (alignment < MIN(variable->bytes, WIDEST_SWIZZLE_PATTERN))
        alignment *= 2;
    return cell_start(SHARED_REGION, cell) + ((above - variable->bytes) & -alignment) % SHARED_OFFSETS;
}

static struct layout append_shared(struct program *program, const struct ptx_variable *variable,
                                   uint64_t start)
{
    struct layout layout = append(&program->static_shared_bytes, variable, VARIABLE_ALIGNMENT);
    layout.start = start;
    program->static_shared_bytes = align_up(program->static_shared_bytes, VARIABLE_ALIGNMENT);
    return layout;
}

void use_clusters(struct decoder *decoder)
{
    use_shared_memory(decoder->program);
    decoder->program->uses_clusters = true;
    decoder->program->reach = REACH_GRID;
}

void use_reserved_shared_memory(struct decoder *decoder)
{
    static const struct ptx_variable reserved = {.name = "reserved shared memory",
                                                 .bytes = RESERVED_SHARED_BYTES};
    struct program *program = decoder->program;
    use_shared_memory(program);
    if (!program->shared.items[SHARED_RESERVED].bytes)
        program->shared.items[SHARED_RESERVED] =
            append_shared(program, &reserved, cell_start(SHARED_REGION, SHARED_RESERVED));
}

// All arrays of no size are one and the same.
static uint64_t shared_cell(struct decoder *decoder, const struct ptx_variable *variable)
{
    struct program *program = decoder->program;
    use_shared_memory(program);
    variable = link_variable(decoder->link, decoder->routine->function->module, variable);
    if (!variable->bytes)
        return SHARED_DYNAMIC;
    union entry *cell = table_entry(&decoder->shared_cells, (uintptr_t)variable, 0);
    if (!cell->number) {
        cell->number = program->shared.count;
        const struct layout layout = append_shared(program, variable, next_static_start(program, variable));
        ARRAY_PUSH(program->shared, layout);
    }
    if (cell->number >= SHARED_REGION.cell_count ||
        variable->bytes > cell_capacity(SHARED_REGION) - SHARED_OFFSETS)
        refuse_instruction(decoder, "so much shared memory, or so many shared variables, as %s makes",
                           variable->name);
    return cell->number;
}

static const struct step *run_frame_address(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes)
        operand(warp, step, 0)->wide[lane] =
            (uint64_t)step->value +
            ((uint64_t)warp->depths[lane] << (LOCAL_VARIABLE_BITS + LOCAL_REGION.cell_bits));
    return step + 1;
}

static uint32_t frame_address_register(struct decoder *decoder, const struct ptx_variable *variable,
                                       uint64_t offset)
{
    if (variable->owner != decoder->routine->function || variable->index >> LOCAL_VARIABLE_BITS)
        refuse_instruction(decoder, "the local variable %s", variable->name);
    const uint64_t address = cell_start(LOCAL_REGION, variable->index) + offset;
    if (decoder->routine->function == decoder->kernel)
        return constant_register(decoder, address, SHAPE_WIDE);
    return computed_register(decoder, (struct step){.run = run_frame_address, .value = (int64_t)address},
                             SHAPE_WIDE);
}

uint32_t variable_address_register(struct decoder *decoder, const struct ptx_variable *variable,
                                   int64_t offset)
{
    const struct layout *parameter = kernel_parameter(decoder, variable);
    if (parameter) {
        const uint64_t cell = (uint64_t)(parameter - decoder->program->parameters);
        return constant_register(decoder, cell_start(PARAMETER_REGION, cell) + (uint64_t)offset, SHAPE_WIDE);
    }
    if (variable->space == PTX_LOCAL || variable->space == PTX_PARAM)
        return frame_address_register(decoder, variable, (uint64_t)offset);
    if (variable->space == PTX_SHARED) {
        const uint64_t cell = shared_cell(decoder, variable);
        return constant_register(decoder, decoder->program->shared.items[cell].start + (uint64_t)offset,
                                 SHAPE_NARROW);
    }

    const uint64_t address =
        link_variable_address(decoder->link, decoder->routine->function->module, variable);
    if (!address)
        refuse_instruction(decoder, "a use of %s, which no file of the target defines", variable->name);
    return constant_register(decoder, address + (uint64_t)offset, SHAPE_WIDE);
}
