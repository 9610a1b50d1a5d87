// The top level of a module, and the parser's life.
#include "ptx/parse/parser.h"

#include "base/text.h"

#include <stdlib.h>

// version = ".version" digits "." digit
static void parse_version(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    lexer_expect(lexer, ".version");
    const struct token number = lexer->token;
    if (number.kind != TOKEN_NUMBER || number.length < 3 || number.length > 4 ||
        number.text[number.length - 2] != '.')
        lexer_fail_expecting(lexer, "a version such as 8.0");
    for (size_t i = 0; i < number.length; i++)
        if (number.text[i] >= '0' && number.text[i] <= '9')
            parser->module->version = parser->module->version * 10 + (uint32_t)(number.text[i] - '0');
    lexer_take(lexer);
}

// header = version ".target" name ("," name)* ".address_size" "64"
static void parse_header(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct ptx_module *module = parser->module;
    parse_version(parser);
    lexer_expect(lexer, ".target");
    do {
        const struct token word = lexer_take_kind(lexer, TOKEN_WORD, "a target such as sm_90");
        const char *name = arena_text(parser->arena, word.text, word.length);
        module->is_debug |= text_equal(name, "debug");
        if (text_starts_with(name, "sm_") || text_starts_with(name, "compute_")) {
            module->target_name = name;
            module->target = (uint32_t)strtoul(strchr(name, '_') + 1, NULL, 10);
        }
    } while (lexer_accept(lexer, ","));
    if (!module->target_name)
        lexer_fail(lexer, ".target names no architecture, such as sm_90");
    if (!lexer_accept(lexer, ".address_size") || !lexer_accept(lexer, "64"))
        lexer_fail(lexer, "only PTX with '.address_size 64' is supported; compile for a 64-bit host");
}

// section = ".section" name "{" ... "}"
// It holds DWARF, which .loc and .file make needless.
static void skip_section(struct lexer *lexer)
{
    while (!lexer_accept(lexer, "}"))
        if (lexer_take(lexer).kind == TOKEN_END)
            lexer_fail_expecting(lexer, "the '}' of a section");
}

static enum ptx_linkage parse_linkage(struct lexer *lexer)
{
    for (enum ptx_linkage linkage = PTX_VISIBLE; linkage <= PTX_COMMON; linkage++)
        if (lexer_accept(lexer, ptx_linkage_directive(linkage)))
            return linkage;
    return PTX_INTERNAL;
}

// item = file | section | pragma | linkage? (function | variables)
static void parse_item(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, ".file")) {
        parse_file(parser);
    } else if (lexer_accept(lexer, ".section")) {
        skip_section(lexer);
    } else if (lexer_accept(lexer, ".pragma")) {
        parse_pragma(parser);
    } else {
        const enum ptx_linkage linkage = parse_linkage(lexer);
        if (token_is(lexer->token, ".entry") || token_is(lexer->token, ".func"))
            parse_function(parser, linkage);
        else if (!parse_variables(parser, linkage))
            lexer_fail_expecting(lexer, "a kernel, a function or a variable");
    }
}

// module = header item*
static bool parse_module(struct parser *parser)
{
    if (setjmp(parser->lexer.failure))
        return false;
    lexer_take(&parser->lexer);
    parse_header(parser);
    while (parser->lexer.token.kind != TOKEN_END)
        parse_item(parser);
    resolve_files(parser);
    parser->module->variables = KEEP_ARRAY(parser, parser->module_variables);
    parser->module->variable_count = parser->module_variables.count;
    parser->module->functions = KEEP_ARRAY(parser, parser->functions);
    parser->module->function_count = parser->functions.count;
    return true;
}

static void parser_destroy(struct parser *parser)
{
    for (size_t i = 0; i < parser->symbols.all.count; i++)
        free(((struct symbol *)parser->symbols.all.items[i].meaning)->registers);
    void *const arrays[] = {
        parser->symbols.all.items,      parser->spellings.all.items,
        parser->files.all.items,        parser->recent_locations.all.items,
        parser->module_variables.items, parser->functions.items,
        parser->locations.items,        parser->initializer.items,
        parser->relocations.items,      parser->registers.items,
        parser->variables.items,        parser->parameters.items,
        parser->instructions.items,     parser->operands.items,
        parser->label_uses.items,
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    arena_release(&parser->scratch);
    free(parser);
}

static struct ptx_module *parse_text(const char *text, size_t length, bool skips_bodies, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (length > PTX_MAX_BYTES) {
        error_set(error, "the PTX is larger than the limit of %d MiB; build fewer kernels into one file",
                  PTX_MAX_BYTES >> 20);
        return NULL;
    }
    const size_t skipped = length >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    struct ptx_module *module = memory_allocate(1, sizeof *module);
    module->edge_count = module->compare_count = 1;
    struct parser *parser = memory_allocate(1, sizeof *parser);
    parser->lexer = (struct lexer){.next = text + skipped, .end = text + length, .line = 1, .error = error};
    parser->skips_bodies = skips_bodies;
    parser->module = module;
    parser->arena = &module->arena;

    const bool parsed = parse_module(parser);
    parser_destroy(parser);
    if (parsed)
        return module;
    ptx_module_destroy(module);
    return NULL;
}

struct ptx_module *ptx_parse(const char *text, size_t length, struct error *error)
{
    return parse_text(text, length, false, error);
}

struct ptx_module *ptx_parse_readable(const char *text, size_t length, struct error *error)
{
    return parse_text(text, length, true, error);
}
