// The state and the rules that the files of the parser share.
#pragma once

#include "ptx/module.h"
#include "ptx/parse/lexer.h"
#include "ptx/parse/names.h"

// What a declared name stands for.
struct symbol {
    struct ptx_operand operand;
    struct ptx_variable *variable;
    struct ptx_function *function;
    // Registers are made when they are first used, as copies of `variable`.
    uint32_t register_count; // the N of %r<N>, or the lanes of a vector, or 1
    bool is_range;
    struct ptx_variable **registers;
};

struct label_use {
    struct ptx_operand *operand;
    uint32_t line;
};

// The names of files come at the end of a module, so a location waits for its own.
struct numbered_location {
    uint32_t key[3]; // file, line and column
    struct ptx_location location;
};

struct parser {
    struct lexer lexer;
    bool skips_bodies; // that it cannot read
    struct ptx_module *module;
    struct arena *arena;  // the module's
    struct arena scratch; // lives as long as the parser
    struct names symbols, spellings, files, recent_locations;
    ARRAY(struct ptx_variable *) module_variables;
    ARRAY(struct ptx_function *) functions;
    ARRAY(struct numbered_location *) locations;
    ARRAY(uint8_t) initializer;
    ARRAY(struct ptx_relocation) relocations;
    uint64_t initialized_bytes;

    // Of the function that is being read.
    struct ptx_function *function;
    ARRAY(struct ptx_variable *) registers, variables, parameters;
    ARRAY(struct ptx_instruction) instructions;
    ARRAY(struct ptx_operand) operands; // a stack of the lists that are open
    ARRAY(struct label_use) label_uses; // those not yet resolved
    size_t declared_registers;
    struct ptx_instruction upcoming; // what .loc and .pragma have said about the next instruction
};

#define KEEP_ARRAY(parser, array) \
    arena_copy((parser)->arena, (array).items, (array).count, sizeof *(array).items)

// constants.c
// An integer, float or double operand.
struct ptx_operand parse_constant(struct lexer *lexer);
int64_t parse_integer(struct lexer *lexer);
// A literal from 0 to `limit`.
uint64_t parse_count(struct lexer *lexer, uint64_t limit);
// What is added to an address, if anything is.
int64_t parse_offset(struct lexer *lexer);

// scopes.c
struct scope {
    size_t symbols, label_uses, declared_registers;
};

struct scope scope_open(struct parser *parser);
void scope_close(struct parser *parser, struct scope scope);
struct symbol *scope_declare(struct parser *parser, const char *name, struct ptx_operand operand);
// `count` is the N of %r<N>, or else 0.
void scope_declare_registers(struct parser *parser, struct ptx_variable *pattern, uint32_t count,
                             uint32_t lanes);
// Adds it to the function that is being read, or else to the module. A register counts as used.
void scope_declare_variable(struct parser *parser, struct ptx_variable *variable);
// NULL if the name is not declared.
struct symbol *scope_find(const struct parser *parser, const char *name, size_t length);
// A name that is neither declared nor special is taken for a label.
struct ptx_operand scope_resolve(struct parser *parser, struct token name);
// Has the labels among the operands filled in when their scope closes.
void scope_use_labels(struct parser *parser, struct ptx_operand *operands, size_t count);

// variables.c
// PTX_GENERIC if the text, which has no dot, names no space.
enum ptx_space space_named(const char *text, size_t length);
enum ptx_type type_named(const char *text, size_t length);
// False if no declaration starts here.
bool parse_variables(struct parser *parser, enum ptx_linkage linkage);
struct ptx_variable *parse_parameter(struct parser *parser);

// initializers.c
enum { MAX_DIMENSIONS = 8 };

struct shape {
    uint64_t extents[MAX_DIMENSIONS]; // the first is 0 if it is left open
    size_t rank;
};

void parse_initializer(struct parser *parser, struct ptx_variable *variable, const struct shape *shape);

// instructions.c
// Reads operands up to and over `close`, as the items of the result.
struct ptx_operand parse_operands(struct parser *parser, const char *close);
void parse_guard(struct parser *parser);
void parse_instruction(struct parser *parser, struct token opcode);

// functions.c
void parse_function(struct parser *parser, enum ptx_linkage linkage);
void parse_pragma(struct parser *parser);

// locations.c
void parse_file(struct parser *parser);
void parse_location(struct parser *parser);
void resolve_files(struct parser *parser);

// numbering.c
void number_function(struct ptx_module *module, struct ptx_function *function,
                     struct ptx_instruction *instructions);
