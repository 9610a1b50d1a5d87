// Kernels and functions: their signatures, and the statements of their bodies.
#include "ptx/parse/parser.h"

#include "base/text.h"

#include <stdlib.h>

enum { LONGEST_DIRECTIVES = 1024 };

// parameters = ("(" (parameter ("," parameter)*)? ")")?
// They are added to the parser's list too, to be declared once the function is.
static const struct ptx_variable *const *parse_parameters(struct parser *parser, size_t *count)
{
    struct lexer *lexer = &parser->lexer;
    if (!lexer_accept(lexer, "("))
        return NULL;
    for (; !lexer_accept(lexer, ")"); ++*count) {
        if (*count)
            lexer_expect(lexer, ",");
        struct ptx_variable *parameter = parse_parameter(parser);
        ARRAY_PUSH(parser->parameters, parameter);
    }
    if (!*count)
        return NULL;
    return arena_copy(parser->arena, parser->parameters.items + parser->parameters.count - *count, *count,
                      sizeof(struct ptx_variable *));
}

// extents = count ("," count ("," count)?)?
static void parse_extents(struct lexer *lexer, uint32_t extents[3])
{
    for (size_t axis = 0; axis < 3; axis++)
        extents[axis] = axis == 0 || lexer_accept(lexer, ",") ? (uint32_t)parse_count(lexer, UINT16_MAX) : 1;
}

// pragma = ".pragma" string ("," string)* ";"
void parse_pragma(struct parser *parser)
{
    static const char mask[] = "\"used_bytes_mask ";
    do {
        const struct token text = lexer_take_kind(&parser->lexer, TOKEN_STRING, "a string");
        parser->upcoming.no_unroll |= token_is(text, "\"nounroll\"");
        if (text.length > strlen(mask) && memcmp(text.text, mask, strlen(mask)) == 0)
            parser->upcoming.used_bytes_mask = (uint32_t)strtoul(text.text + strlen(mask), NULL, 0);
    } while (lexer_accept(&parser->lexer, ","));
    lexer_expect(&parser->lexer, ";");
}

// other = directive (count ("," count)*)?
static void parse_other_directive(struct parser *parser, struct ptx_function *function)
{
    struct lexer *lexer = &parser->lexer;
    do {
        if (strlen(function->other_directives) > LONGEST_DIRECTIVES)
            lexer_fail_expecting(lexer, "the body of the function");
        const struct token token = lexer_take(lexer);
        function->other_directives =
            arena_format(parser->arena, "%s %.*s", function->other_directives, (int)token.length, token.text);
    } while (lexer->token.kind == TOKEN_NUMBER || token_is(lexer->token, ","));
}

static void parse_directives(struct parser *parser, struct ptx_function *function)
{
    struct lexer *lexer = &parser->lexer;
    function->other_directives = "";
    while (lexer->token.kind == TOKEN_DIRECTIVE) {
        if (lexer_accept(lexer, ".maxntid"))
            parse_extents(lexer, function->max_threads);
        else if (lexer_accept(lexer, ".reqntid"))
            parse_extents(lexer, function->required_threads);
        else if (lexer_accept(lexer, ".maxnreg"))
            function->max_registers = (uint32_t)parse_count(lexer, UINT16_MAX);
        else if (lexer_accept(lexer, ".minnctapersm"))
            function->min_blocks = (uint32_t)parse_count(lexer, UINT16_MAX);
        else if (lexer_accept(lexer, ".pragma"))
            parse_pragma(parser);
        else
            parse_other_directive(parser, function);
    }
}

// signature = parameters name parameters directive*
static struct ptx_function *parse_signature(struct parser *parser)
{
    struct ptx_function *function = arena_allocate(parser->arena, 1, sizeof *function);
    parser->parameters.count = 0;
    function->module = parser->module;
    function->results = parse_parameters(parser, &function->result_count);
    const struct token name = lexer_take_kind(&parser->lexer, TOKEN_WORD, "the name of a function");
    function->name = arena_text(parser->arena, name.text, name.length);
    function->parameters = parse_parameters(parser, &function->parameter_count);
    parse_directives(parser, function);
    return function;
}

// labelled = name ":" (".callprototype" signature ";" | (".calltargets" | ".branchtargets") operands ";")?
static void parse_labelled(struct parser *parser, struct token label)
{
    struct lexer *lexer = &parser->lexer;
    struct ptx_operand meaning = {.kind = PTX_OPERAND_NAME};
    if (lexer_accept(lexer, ".callprototype")) {
        meaning.function = parse_signature(parser);
        lexer_expect(lexer, ";");
    } else if (lexer_accept(lexer, ".calltargets") || lexer_accept(lexer, ".branchtargets")) {
        meaning = parse_operands(parser, ";");
        meaning.kind = PTX_OPERAND_NAME;
    } else {
        meaning =
            (struct ptx_operand){.kind = PTX_OPERAND_LABEL, .value = (int64_t)parser->instructions.count};
    }
    meaning.name = arena_text(parser->arena, label.text, label.length);
    scope_declare(parser, meaning.name, meaning);
}

static void parse_block(struct parser *parser);

// statement = block | location | pragma | variables | labelled | instruction | ";"
static void parse_statement(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "{")) {
        parse_block(parser);
    } else if (lexer_accept(lexer, ".loc")) {
        parse_location(parser);
    } else if (lexer_accept(lexer, ".pragma")) {
        parse_pragma(parser);
    } else if (lexer_accept(lexer, "@")) {
        parse_guard(parser);
        parse_instruction(parser, lexer_take_kind(lexer, TOKEN_WORD, "an instruction"));
    } else if (!lexer_accept(lexer, ";") && !parse_variables(parser, PTX_INTERNAL)) {
        const struct token word = lexer_take_kind(lexer, TOKEN_WORD, "a statement");
        if (lexer_accept(lexer, ":"))
            parse_labelled(parser, word);
        else
            parse_instruction(parser, word);
    }
}

// block = "{" statement* "}"
static void parse_block(struct parser *parser)
{
    const struct scope scope = scope_open(parser);
    while (!lexer_accept(&parser->lexer, "}"))
        parse_statement(parser);
    scope_close(parser, scope);
}

// All declarations of a function and its definition are one. Returns the one to fill in.
static struct ptx_function *declare(struct parser *parser, struct ptx_function *function)
{
    const struct symbol *earlier = scope_find(parser, function->name, strlen(function->name));
    if (!earlier) {
        const struct ptx_operand operand = {
            .kind = PTX_OPERAND_FUNCTION, .name = function->name, .function = function};
        scope_declare(parser, function->name, operand)->function = function;
        function->index = (uint32_t)parser->functions.count;
        ARRAY_PUSH(parser->functions, function);
        return function;
    }
    if (!earlier->function || (earlier->function->has_body && function->has_body))
        lexer_fail(&parser->lexer, "'%s' is defined twice", function->name);
    if (!function->has_body)
        return function;
    function->index = earlier->function->index;
    *earlier->function = *function;
    return earlier->function;
}

static void require_labels(struct parser *parser)
{
    if (parser->label_uses.count) {
        parser->lexer.token.line = parser->label_uses.items[0].line;
        lexer_fail(&parser->lexer, "'%s' is not declared", parser->label_uses.items[0].operand->name);
    }
}

// False after a syntax error, which leaves the lexer where it was.
static bool try_body(struct parser *parser)
{
    const struct lexer before = parser->lexer;
    if (setjmp(parser->lexer.failure)) {
        parser->lexer = before;
        return false;
    }
    parse_block(parser);
    require_labels(parser);
    memcpy(parser->lexer.failure, before.failure, sizeof before.failure);
    return true;
}

// Leaves a trap in its place.
static void skip_body(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    parser->function->why_unread = arena_format(parser->arena, "%s", lexer->error->message);
    parser->instructions.count = parser->operands.count = parser->label_uses.count = 0;
    ARRAY_PUSH(parser->instructions,
               (struct ptx_instruction){
                   .opcode = PTX_OP_TRAP, .spelling = "trap", .vector = 1, .function = parser->function});
    for (size_t depth = 1; depth;) {
        const struct token token = lexer_take(lexer);
        if (token.kind == TOKEN_END)
            lexer_fail_expecting(lexer, "the '}' of a function");
        depth = depth + token_is(token, "{") - token_is(token, "}");
    }
}

static void finish_function(struct parser *parser, struct ptx_function *function)
{
    require_labels(parser);
    struct ptx_instruction *instructions = KEEP_ARRAY(parser, parser->instructions);
    function->instructions = instructions;
    function->instruction_count = parser->instructions.count;
    function->registers = KEEP_ARRAY(parser, parser->registers);
    function->register_count = parser->registers.count;
    function->variables = KEEP_ARRAY(parser, parser->variables);
    function->variable_count = parser->variables.count;
    if (function->has_body)
        number_function(parser->module, function, instructions);

    parser->instructions.count = parser->registers.count = parser->variables.count = 0;
    names_truncate(&parser->recent_locations, 0);
    parser->function = NULL;
}

// function = (".entry" | ".func") signature (block | ";")
void parse_function(struct parser *parser, enum ptx_linkage linkage)
{
    const bool is_kernel = token_is(lexer_take(&parser->lexer), ".entry");
    struct ptx_function *function = parse_signature(parser);
    function->is_kernel = is_kernel;
    function->linkage = linkage;
    function->has_body = lexer_accept(&parser->lexer, "{");
    parser->function = function = declare(parser, function);
    parser->upcoming = (struct ptx_instruction){0};

    const struct scope scope = scope_open(parser);
    for (size_t i = 0; i < parser->parameters.count; i++)
        scope_declare_variable(parser, parser->parameters.items[i]);
    if (!function->has_body)
        lexer_expect(&parser->lexer, ";");
    else if (!parser->skips_bodies)
        parse_block(parser);
    else if (!try_body(parser))
        skip_body(parser);
    scope_close(parser, scope);
    finish_function(parser, function);
}
