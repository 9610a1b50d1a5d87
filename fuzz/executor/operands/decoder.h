// What an instruction's decoder works with. It adds the operands of a step, destinations first, and then
// emits the step. Registers are numbered freely here, and allocated afterwards.
#pragma once

#include "executor/link.h"
#include "executor/program.h"

struct decoder {
    const struct link *link;
    struct program *program;
    const struct ptx_function *kernel;
    bool *taken_addresses; // by function cell, once an indirect call needs them
    struct table routines; // by function: its index, plus 1
    struct table constants, shared_cells;
    uint32_t sinks[SHAPE_COUNT];

    struct routine *routine;
    struct numbering numbering;
    uint32_t first_register, carry;
    uint32_t *marks; // by register: the number of its mark, or 0. NULL if the function has no wgmma.
    uint64_t declared_frame_bytes; // behind these, calls pass registers
    const struct ptx_instruction *instruction;
    const struct ptx_instruction *blamed; // as in a step
    char refusal[256];                    // why the instruction cannot be run; empty if it can

    uint32_t operands[STEP_MAX_OPERANDS];
    uint16_t destination_count, operand_count;
    ARRAY(struct step) extensions; // to follow the next step that is emitted
};

typedef void instruction_decoder(struct decoder *decoder);

// Decoding carries on harmlessly; the first reason is the one reported.
__attribute__((format(printf, 2, 3))) void refuse_instruction(struct decoder *decoder, const char *format,
                                                              ...);
// For a form or a modifier that the executor does not know.
void refuse_form(struct decoder *decoder);

static inline bool has_modifier(const struct decoder *decoder, const char *modifier)
{
    return ptx_has(decoder->instruction, modifier);
}

// The position of the first of `names` that the instruction has; `count` if it has none.
uint32_t which_modifier(const struct decoder *decoder, const char *const *names, uint32_t count);

static inline bool has_any_modifier(const struct decoder *decoder, const char *const *names, uint32_t count)
{
    return which_modifier(decoder, names, count) < count;
}

// Stands for a result that nobody reads.
extern const struct ptx_operand SINK_OPERAND;

// Refuses the instruction, and gives a sink, if it has too few operands.
const struct ptx_operand *operand_at(struct decoder *decoder, size_t index);
// Of a vector or a pair; any other operand is its own only element.
size_t element_count(const struct ptx_operand *operand);
// A sink past the last.
const struct ptx_operand *element_at(const struct ptx_operand *operand, size_t index);

enum shape shape_of(enum ptx_type type);
uint32_t new_register(struct decoder *decoder, enum shape shape);
// The register that the operand names, whatever its type; for a sink, a spare one of this shape.
uint32_t named_register(struct decoder *decoder, const struct ptx_operand *operand, enum shape shape);
// A register that holds the operand as this type.
uint32_t source_register(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
uint32_t constant_register(struct decoder *decoder, uint64_t bits, enum shape shape);
// A new register, which the step fills in the prologue.
uint32_t invariant_register(struct decoder *decoder, struct step step, enum shape shape);
// A new register, which the step fills where the instruction stands.
uint32_t computed_register(struct decoder *decoder, struct step step, enum shape shape);
// A new wide register, which holds the other plus a constant.
uint32_t displaced_register(struct decoder *decoder, uint32_t base, int64_t displacement);

void add_destination_register(struct decoder *decoder, uint32_t number);
void add_source_register(struct decoder *decoder, uint32_t number);
void add_destination(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
void add_source(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
// Adds the base of [base + displacement] as a source, and returns the displacement.
int64_t add_address(struct decoder *decoder, const struct ptx_operand *operand);

// With the operands added so far, under the instruction's guard.
void emit_step(struct decoder *decoder, struct step step);
void emit_unguarded(struct decoder *decoder, struct step step);
// Emits to = from, for registers of any shapes; the low `bits` count.
void emit_move(struct decoder *decoder, uint32_t to, uint32_t from, uint32_t bits);

// Where a variable of the current function or its module lies. In the shared space that is its 32-bit
// address.
uint32_t variable_address_register(struct decoder *decoder, const struct ptx_variable *variable,
                                   int64_t offset);
// Sets where each of the function's local and parameter variables lies in its frame.
void lay_out_frame(struct program *program, struct routine *routine);
void lay_out_parameters(struct program *program, const struct ptx_function *kernel);
// NULL unless the variable is a parameter of the kernel.
const struct layout *kernel_parameter(const struct decoder *decoder, const struct ptx_variable *variable);
// Makes sure that the program has a cell of shared memory that no variable declares.
void use_reserved_shared_memory(struct decoder *decoder);
// The instruction can tell which blocks form a cluster.
void use_clusters(struct decoder *decoder);

struct move {
    enum shape to, from;
    uint32_t bits; // of the source that count
    bool is_signed, negates;
};

struct step pure_step(struct decoder *decoder, const struct operation *operation);
struct operation move_operation(struct move move);
struct step decode_move(struct decoder *decoder, struct move move);
// Adds a constant to a register of this shape, and gives a wide one.
struct step decode_displacement(struct decoder *decoder, enum shape from, int64_t displacement);

uint32_t special_register(struct decoder *decoder, const char *name);
// Those of a starting warp's thread and block indices, unless they are 0 throughout the launch.
void fill_index_registers(struct warp *warp);
