// A parsed PTX module. It is plain data in one arena, and read-only once parsed.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "ptx/opcodes.h"

#include <stdint.h>

enum {
    PTX_MAX_BYTES = 256 << 20,   // of a module's text, and of all its initialized variables
    PTX_MAX_NESTING = 64,        // of braces, brackets and parentheses
    PTX_MAX_REGISTERS = 4 << 20, // that are declared at one point of a function
    PTX_MAX_OPERANDS = 1024,     // in one list
};

enum ptx_space { PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_CONST, PTX_PARAM, PTX_REG };

enum ptx_linkage { PTX_INTERNAL, PTX_VISIBLE, PTX_WEAK, PTX_EXTERN, PTX_COMMON };

// A line of the user's source, from .loc.
struct ptx_location {
    const char *file;
    uint32_t line, column;
    const struct ptx_location *inlined_at; // the call that this line was inlined into, or NULL
};

// An address in an initializer, which only the loader can fill in.
struct ptx_relocation {
    uint64_t offset;
    const struct ptx_variable *variable; // or
    const struct ptx_function *function;
    int64_t addend;
    bool generic;
};

// Anything declared with a state space. Names are resolved by scope, so two may be spelled alike.
struct ptx_variable {
    const char *name;
    enum ptx_space space;
    enum ptx_type type;
    enum ptx_linkage linkage;
    uint32_t alignment;
    uint64_t bytes; // 0 for an array of no size, such as dynamic shared memory
    bool is_array, is_managed;
    bool is_parameter;                // or a result
    const struct ptx_function *owner; // NULL at module scope
    uint32_t index; // in the owner's `registers` if PTX_REG, else in its `variables` or the module's
    const uint8_t *initializer; // `bytes` long, or NULL
    const struct ptx_relocation *relocations;
    size_t relocation_count;
};

enum ptx_operand_kind {
    PTX_OPERAND_REGISTER, // variable
    PTX_OPERAND_SPECIAL,  // name, with its axis: "%tid.x"
    PTX_OPERAND_INTEGER,  // value
    PTX_OPERAND_FLOAT,    // value holds the bits of a float: 0f3F800000
    PTX_OPERAND_DOUBLE,   // value holds the bits of a double: 0d3FF0000000000000 or 1.0
    PTX_OPERAND_VARIABLE, // variable, plus value
    PTX_OPERAND_FUNCTION, // function
    PTX_OPERAND_LABEL,    // name; value is the index of the instruction that follows the label
    PTX_OPERAND_ADDRESS,  // [items[0] + value]; a texture's has further items
    PTX_OPERAND_VECTOR,   // {items}
    PTX_OPERAND_LIST,     // (items) of a call
    PTX_OPERAND_PAIR,     // items[0]|items[1]
    PTX_OPERAND_SINK,     // _
    PTX_OPERAND_NAME,     // name of a call prototype (function) or of a list of targets (items)
};

struct ptx_operand {
    enum ptx_operand_kind kind;
    bool negated;         // !p
    bool has_minus;       // -r, of vmad
    const char *selector; // the "b1" of r.b1, in a video instruction; or NULL
    int64_t value;
    const char *name;
    const struct ptx_variable *variable;
    const struct ptx_function *function;
    const struct ptx_operand *items;
    size_t item_count;
};

enum { PTX_MAX_TYPES = 4 };

struct ptx_instruction {
    enum ptx_opcode opcode;       // PTX_OP_UNKNOWN if the table lacks it
    const char *spelling;         // "ld.global.nc.v4.f32"
    const char *const *modifiers; // all behind the opcode, in order and without dots
    size_t modifier_count;
    enum ptx_type types[PTX_MAX_TYPES]; // the modifiers that are types, in order; then PTX_NO_TYPE
    enum ptx_space space;               // the first modifier that is a space
    uint32_t vector;                    // 1, or the N of .vN

    const struct ptx_variable *guard; // @p, or NULL
    bool guard_negated;
    const struct ptx_operand *operands;
    size_t operand_count;

    const struct ptx_function *function;
    const struct ptx_location *location; // or NULL
    uint32_t ptx_line;
    uint32_t used_bytes_mask; // from the pragma of that name before a load, or 0
    bool no_unroll;           // the pragma "nounroll" comes before it

    // Both back ends report under these numbers, which count from the module's start. 0 means none.
    uint32_t edge;    // a guarded branch: `edge` when taken, `edge + 1` when not
    uint32_t compare; // an integer comparison whose operands can guide the search
};

struct ptx_function {
    const char *name;
    const struct ptx_module *module;
    uint32_t index; // in the module
    enum ptx_linkage linkage;
    bool is_kernel, has_body;
    uint32_t max_threads[3], required_threads[3]; // .maxntid and .reqntid, or zeros
    uint32_t max_registers, min_blocks;           // .maxnreg and .minnctapersm, or 0
    const char *other_directives;                 // as written: ".noreturn", ".explicitcluster"
    uint32_t edge;                                // of its entry
    const char *why_unread;                       // if its body has been skipped; else NULL

    // These are also among `registers` or `variables`.
    const struct ptx_variable *const *parameters, *const *results;
    size_t parameter_count, result_count;

    const struct ptx_variable *const *registers; // only those that are used
    size_t register_count;
    const struct ptx_variable *const *variables; // of every nested scope
    size_t variable_count;
    const struct ptx_instruction *instructions;
    size_t instruction_count;
};

struct ptx_module {
    struct arena arena;
    uint32_t version;        // 90 for 9.0
    uint32_t target;         // 90 for sm_90
    const char *target_name; // "sm_90a"
    bool is_debug;           // compiled with -G
    const struct ptx_variable *const *variables;
    size_t variable_count;
    const struct ptx_function *const *functions; // a declaration and its definition are one
    size_t function_count;
    uint32_t edge_count, compare_count; // one more than the highest number
};

// NULL on failure, with the line in the error.
struct ptx_module *ptx_parse(const char *text, size_t length, struct error *error);
// The same, but it skips the body of each function that it cannot read, so that the others can run.
struct ptx_module *ptx_parse_readable(const char *text, size_t length, struct error *error);
void ptx_module_destroy(struct ptx_module *module);

bool ptx_has(const struct ptx_instruction *instruction, const char *modifier);
bool ptx_is_toolkit_header(const char *file);
// The innermost of its lines that lies outside the toolkit's headers; NULL if there is none.
const struct ptx_location *ptx_own_location(const struct ptx_instruction *instruction);
// Whether it comes from one of the toolkit's libraries, such as CUB, and is no mere intrinsic.
bool ptx_is_from_triton(const struct ptx_function *kernel);
bool ptx_is_library_code(const struct ptx_instruction *instruction);
// NULL if there is none.
const struct ptx_function *ptx_find_function(const struct ptx_module *module, const char *name);
// Static shared memory of the kernel and all that it calls, as a launch counts it.
uint64_t ptx_static_shared_bytes(const struct ptx_function *kernel);

// The kernel or function and all that it may reach in its module, marked by function index. Free the result.
bool *ptx_reachable(const struct ptx_function *function);
// One of those whose body has been skipped; NULL if there is none.
const struct ptx_function *ptx_reachable_unread(const struct ptx_function *function);
// The function that a call names; NULL for an indirect call, and for any other instruction.
const struct ptx_function *ptx_callee(const struct ptx_instruction *instruction);
// The operands among which a branch has its labels. There are none for any other instruction.
const struct ptx_operand *ptx_branch_targets(const struct ptx_instruction *instruction, size_t *count);
// The variable that an operand names, alone or as the base of an address; NULL for a register.
const struct ptx_variable *ptx_named_variable(const struct ptx_operand *operand);
// False if the first operand is only read, as that of a store or a barrier is.
bool ptx_writes_first_operand(const struct ptx_instruction *instruction);
// Without the dot; "generic" for PTX_GENERIC.
const char *ptx_space_name(enum ptx_space space);
// With the dot; empty for PTX_INTERNAL.
const char *ptx_linkage_directive(enum ptx_linkage linkage);
