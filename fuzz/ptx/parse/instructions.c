// Instructions and their operands.
#include "ptx/parse/parser.h"

#include "base/text.h"

enum { LONGEST_SPELLING = 256 };

static struct ptx_operand parse_operand(struct parser *parser, bool in_call);

// Moves the operands from `first` on off the stack, and into the module.
static struct ptx_operand gather(struct parser *parser, enum ptx_operand_kind kind, size_t first)
{
    const size_t count = parser->operands.count - first;
    struct ptx_operand *items = arena_allocate(parser->arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = parser->operands.items[first + i];
    parser->operands.count = first;
    scope_use_labels(parser, items, count);
    return (struct ptx_operand){.kind = kind, .items = items, .item_count = count};
}

static void push(struct parser *parser, struct ptx_operand operand)
{
    ARRAY_PUSH(parser->operands, operand);
}

// Reads on to the end of a list whose operands are on the stack from `first` on.
static struct ptx_operand finish_list(struct parser *parser, enum ptx_operand_kind kind, size_t first,
                                      const char *close, bool in_call)
{
    struct lexer *lexer = &parser->lexer;
    lexer_nest(lexer);
    while (!token_is(lexer->token, close)) {
        if (parser->operands.count > first && !lexer_accept(lexer, ","))
            lexer_expect(lexer, close);
        if (parser->operands.count - first == PTX_MAX_OPERANDS)
            lexer_fail(lexer, "a list has more than the limit of %d operands", PTX_MAX_OPERANDS);
        push(parser, parse_operand(parser, in_call));
    }
    const struct ptx_operand list = gather(parser, kind, first);
    lexer_take(lexer);
    lexer_unnest(lexer);
    return list;
}

struct ptx_operand parse_operands(struct parser *parser, const char *close)
{
    return finish_list(parser, PTX_OPERAND_LIST, parser->operands.count, close, false);
}

static bool at_name(const struct lexer *lexer)
{
    return lexer->token.kind == TOKEN_WORD && !token_is(lexer->token, "WARP_SZ");
}

// selector = "." ("b" | "h") digit+
static const char *take_selector(struct parser *parser, struct token *name)
{
    const char *dot = memchr(name->text, '.', name->length), *end = name->text + name->length;
    if (!dot || end - dot < 3 || !strchr("bh", dot[1]) || dot[2] < '0' || dot[2] > '7')
        return NULL;
    name->length = (size_t)(dot - name->text);
    return arena_text(parser->arena, dot + 1, (size_t)(end - dot - 1));
}

static struct ptx_operand parse_name(struct parser *parser)
{
    if (lexer_accept(&parser->lexer, "_"))
        return (struct ptx_operand){.kind = PTX_OPERAND_SINK};
    struct token name = lexer_take_kind(&parser->lexer, TOKEN_WORD, "a name");
    const char *selector = take_selector(parser, &name);
    struct ptx_operand operand = scope_resolve(parser, name);
    operand.selector = selector;
    return operand;
}

// address = "[" (name offset? | constant) ("," operand)* "]"
static struct ptx_operand parse_address(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    const size_t first = parser->operands.count;
    push(parser, at_name(lexer) ? parse_name(parser) : parse_constant(lexer));
    const int64_t offset = parse_offset(lexer);
    struct ptx_operand address = finish_list(parser, PTX_OPERAND_ADDRESS, first, "]", false);
    address.value = offset;
    return address;
}

// named = name | variable offset | variable "[" constant "]"
static struct ptx_operand parse_named(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct ptx_operand operand = parse_name(parser);
    if (operand.kind != PTX_OPERAND_VARIABLE)
        return operand;
    if (lexer_accept(lexer, "[")) {
        operand.value = (int64_t)((uint64_t)parse_integer(lexer) * ptx_type_bytes(operand.variable->type));
        lexer_expect(lexer, "]");
    } else {
        operand.value = parse_offset(lexer);
    }
    return operand;
}

// single = address | "{" operands "}" | "(" operands ")" | ("!" | "-")? named | constant
static struct ptx_operand parse_single(struct parser *parser, bool in_call)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "["))
        return parse_address(parser);
    if (lexer_accept(lexer, "{"))
        return finish_list(parser, PTX_OPERAND_VECTOR, parser->operands.count, "}", false);
    if (in_call && lexer_accept(lexer, "("))
        return parse_operands(parser, ")");
    if (parser->upcoming.opcode == PTX_OP_VMAD && lexer_accept(lexer, "-")) {
        struct ptx_operand operand = at_name(lexer) ? parse_name(parser) : parse_constant(lexer);
        if (operand.kind == PTX_OPERAND_INTEGER)
            operand.value = (int64_t) - (uint64_t)operand.value;
        else
            operand.has_minus = true;
        return operand;
    }
    const bool negated = lexer_accept(lexer, "!");
    if (!negated && !at_name(lexer))
        return parse_constant(lexer);
    struct ptx_operand operand = parse_named(parser);
    operand.negated = negated;
    return operand;
}

// operand = single ("|" name)?
static struct ptx_operand parse_operand(struct parser *parser, bool in_call)
{
    const struct ptx_operand operand = parse_single(parser, in_call);
    if (!lexer_accept(&parser->lexer, "|"))
        return operand;
    push(parser, operand);
    push(parser, parse_name(parser));
    return gather(parser, PTX_OPERAND_PAIR, parser->operands.count - 2);
}

static enum ptx_opcode opcode_named(const char *name)
{
    static const char *const names[PTX_OPCODE_COUNT] = {
#define X(id, spelling) [PTX_OP_##id] = (spelling),
        PTX_OPCODES(X)
#undef X
    };
    for (enum ptx_opcode opcode = PTX_OP_UNKNOWN + 1; opcode < PTX_OPCODE_COUNT; opcode++)
        if (text_equal(names[opcode], name))
            return opcode;
    return PTX_OP_UNKNOWN;
}

static void classify_modifiers(struct ptx_instruction *form)
{
    size_t type_count = 0;
    for (size_t i = 0; i < form->modifier_count; i++) {
        const char *modifier = form->modifiers[i];
        const enum ptx_type type = type_named(modifier, strlen(modifier));
        if (type && type_count < PTX_MAX_TYPES)
            form->types[type_count++] = type;
        if (form->space == PTX_GENERIC)
            form->space = space_named(modifier, strlen(modifier));
        if (modifier[0] == 'v' && modifier[1] && strchr("248", modifier[1]) && !modifier[2])
            form->vector = (uint32_t)(modifier[1] - '0');
    }
}

// All that the spelling says about an instruction. A module has few spellings, so each is taken apart once.
static const struct ptx_instruction *form_of(struct parser *parser, const char *spelling, size_t length)
{
    const struct name *known = names_find(&parser->spellings, spelling, length);
    if (known)
        return known->meaning;

    const char *modifiers[LONGEST_SPELLING / 2];
    struct ptx_instruction *form = arena_allocate(&parser->scratch, 1, sizeof *form);
    char *rest = arena_text(parser->arena, spelling, length);
    form->opcode = opcode_named(strsep(&rest, "."));
    while (rest)
        modifiers[form->modifier_count++] = strsep(&rest, ".");
    form->modifiers = arena_copy(parser->arena, modifiers, form->modifier_count, sizeof *modifiers);
    form->spelling = arena_text(parser->arena, spelling, length);
    form->vector = 1;
    classify_modifiers(form);
    names_add(&parser->spellings, form->spelling, length, form);
    return form;
}

// Blanks may stand between the modifiers.
static const struct ptx_instruction *parse_spelling(struct parser *parser, struct token part)
{
    char spelling[LONGEST_SPELLING];
    for (size_t length = 0;; part = lexer_take(&parser->lexer)) {
        if (part.length > sizeof spelling - length)
            lexer_fail(&parser->lexer, "an opcode is longer than the limit of %d bytes", LONGEST_SPELLING);
        memcpy(spelling + length, part.text, part.length);
        length += part.length;
        if (parser->lexer.token.kind != TOKEN_DIRECTIVE)
            return form_of(parser, spelling, length);
    }
}

// guard = "@" "!"? name
void parse_guard(struct parser *parser)
{
    parser->upcoming.guard_negated = lexer_accept(&parser->lexer, "!");
    const struct ptx_operand guard = parse_name(parser);
    if (guard.kind != PTX_OPERAND_REGISTER || guard.variable->type != PTX_PRED)
        lexer_fail(&parser->lexer, "an instruction is guarded by something other than a predicate register");
    parser->upcoming.guard = guard.variable;
}

// instruction = guard? opcode (operand ("," operand)*)? ";"
void parse_instruction(struct parser *parser, struct token opcode)
{
    struct ptx_instruction instruction = *parse_spelling(parser, opcode);
    parser->upcoming.opcode = instruction.opcode;
    const struct ptx_operand list =
        finish_list(parser, PTX_OPERAND_LIST, parser->operands.count, ";", instruction.opcode == PTX_OP_CALL);
    instruction.operands = list.items;
    instruction.operand_count = list.item_count;
    instruction.function = parser->function;
    instruction.ptx_line = opcode.line;

    const struct ptx_instruction *upcoming = &parser->upcoming;
    instruction.guard = upcoming->guard;
    instruction.guard_negated = upcoming->guard_negated;
    instruction.location = upcoming->location;
    instruction.used_bytes_mask = upcoming->used_bytes_mask;
    instruction.no_unroll = upcoming->no_unroll;
    parser->upcoming = (struct ptx_instruction){.location = instruction.location};
    ARRAY_PUSH(parser->instructions, instruction);
}
