// Expands the families into forms, and writes a kernel for each.
#include "conformance/forms.h"

#include "base/text.h"

#include <stdlib.h>

// One of the modifiers that are types.
static enum ptx_type type_in(const char *spelling, int skipped)
{
    for (const char *dot = strchr(spelling, '.'); dot; dot = strchr(dot + 1, '.'))
        for (enum ptx_type type = PTX_PRED; type < PTX_TYPE_COUNT; type++)
            if (strlen(ptx_type_name(type)) == strcspn(dot + 1, ".") &&
                text_starts_with(dot + 1, ptx_type_name(type)) && skipped-- == 0)
                return type;
    return PTX_NO_TYPE;
}

// A register of a matrix's fragment.
static struct operand word_of(enum ptx_type element)
{
    return ptx_type_bytes(element) < 4 ? (struct operand){PTX_B32, PACKED, element}
                                       : (struct operand){.type = element};
}

static struct operand operand_named(char letter, const char *spelling)
{
    const enum ptx_type first = type_in(spelling, 0), second = type_in(spelling, 1);
    const struct operand operands[] = {
        ['t'] = {.type = first},
        ['s'] = {.type = second},
        ['T'] = word_of(first),
        ['S'] = word_of(second),
        ['R'] = word_of(type_in(spelling, 2)),
        ['h'] = word_of(PTX_F16),
        ['l'] = {.type = PTX_S32, .values = NEAR_LIMIT},
        ['m'] = {PTX_B32, METADATA, second},
        ['w'] = {.type = ptx_type_bytes(first) == 2 ? PTX_B32 : PTX_B64},
        ['2'] = {.type = PTX_B16},
        ['u'] = {.type = PTX_U32},
        ['n'] = {.type = PTX_U32, .values = COUNT},
        ['i'] = {.type = PTX_U32, .values = BIT_INDEX},
        ['o'] = {.type = PTX_S32, .values = OFFSET},
        ['p'] = {.type = PTX_PRED, .values = MOSTLY_ALIKE},
        ['q'] = {.type = PTX_U32, .values = MOSTLY_ALIKE},
        ['a'] = {.type = PTX_F32, .values = ANGLE},
    };
    return operands[(size_t)letter];
}

// Writes the registers that <x, >x, =x or a vector of them stands for. Returns its last character.
static const char *add_operands(FILE *text, struct test_form *form, const char *at)
{
    const bool is_source = at[0] == '<', is_vector = at[2] == '*';
    size_t *count = is_source ? &form->source_count : &form->result_count;
    char *end = (char *)at + 2;
    const long length = is_vector ? strtol(at + 3, &end, 10) : 1;
    if (at[0] == '=') {
        form->first_accumulator = form->source_count;
        form->accumulator_count = (size_t)length;
        for (long i = 0; i < length; i++)
            form->sources[form->source_count++] = operand_named(at[1], form->spelling);
    }
    fputs(is_vector ? "{" : "", text);
    for (long i = 0; i < length; i++) {
        fprintf(text, "%s%%%s%zu", i ? ", " : "", is_source ? "source" : "result", *count);
        (is_source ? form->sources : form->results)[(*count)++] = operand_named(at[1], form->spelling);
    }
    fputs(is_vector ? "}" : "", text);
    return end - 1;
}

static const char *fill_in(struct test_form *form, struct arena *arena)
{
    char *text;
    size_t length;
    FILE *file = memory_require(open_memstream(&text, &length));
    for (const char *at = form->family->body; *at; at++) {
        if (strchr("<>=", *at))
            at = add_operands(file, form, at);
        else if (*at == '@')
            fputs(form->spelling, file);
        else if (*at == '#')
            fprintf(file, "%u", ptx_type_bits(type_in(form->spelling, 0)));
        else
            fputc(*at, file);
    }
    fclose(file);
    const char *statements = arena_text(arena, text, length);
    free(text);
    return statements;
}

static void add_form(test_forms *forms, const struct family *family, const char *spelling,
                     struct arena *arena)
{
    const char *operands = strchr(family->body, '@') + 1;
    struct test_form form = {.family = family, .spelling = spelling};
    form.name = arena_format(arena, "%s%.*s", spelling, (int)strcspn(operands, ";"), operands);
    form.statements = fill_in(&form, arena);
    ARRAY_PUSH(*forms, form);
}

// The first of `stops` that is outside all inner braces.
static const char *find_outside_braces(const char *at, const char *stops)
{
    for (int depth = 0; depth > 0 || !strchr(stops, *at); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

static void expand(test_forms *forms, const struct family *family, const char *pattern, struct arena *arena)
{
    const char *open = strchr(pattern, '{');
    if (!open) {
        add_form(forms, family, pattern, arena);
        return;
    }
    const char *close = find_outside_braces(open + 1, "}");
    for (const char *start = open + 1, *end = NULL; end != close; start = end + 1) {
        end = find_outside_braces(start, ",}");
        expand(forms, family,
               arena_format(arena, "%.*s%.*s%s", (int)(open - pattern), pattern, (int)(end - start), start,
                            close + 1),
               arena);
    }
}

test_forms forms_expand(struct arena *arena)
{
    static const struct family *const tables[] = {families, matrix_families, warpgroup_families};
    test_forms forms = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct family *family = tables[i]; family->spellings; family++)
            expand(&forms, family, family->spellings, arena);
    return forms;
}

// A byte travels in a register of 16 bits, as nvcc has it.
static uint32_t register_bits(struct operand operand)
{
    return MAX(8 * ptx_type_bytes(operand.type), 16);
}

static void declare(FILE *file, const char *name, const struct operand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (operands[i].type == PTX_PRED)
            fprintf(file, ".reg .pred %%%s%zu;\n", name, i);
        else
            fprintf(file, ".reg .b%u %%%s%zu;\n", register_bits(operands[i]), name, i);
}

static void write_loads(FILE *file, const struct test_form *form)
{
    for (size_t i = 0; i < form->source_count; i++)
        if (form->sources[i].type == PTX_PRED)
            fprintf(file, "ld.global.u32 %%scratch, [%%from+%zu]; setp.ne.u32 %%source%zu, %%scratch, 0;\n",
                    i * sizeof(sample_row), i);
        else
            fprintf(file, "ld.global.b%u %%source%zu, [%%from+%zu];\n", register_bits(form->sources[i]), i,
                    i * sizeof(sample_row));
}

static void write_stores(FILE *file, const struct test_form *form)
{
    for (size_t i = 0; i < form->result_count; i++)
        if (form->results[i].type == PTX_PRED)
            fprintf(file, "selp.u32 %%scratch, 1, 0, %%result%zu; st.global.u32 [%%cell+%zu], %%scratch;\n",
                    i, i * sizeof(sample_row));
        else
            fprintf(file, "st.global.b%u [%%cell+%zu], %%result%zu;\n", register_bits(form->results[i]),
                    i * sizeof(sample_row), i);
}

// %cell is the thread's first result, %slot its 16 bytes of the shared `tiles`, and %half the mask of its
// half warp. The tiles have 64 bytes for each thread.
static void write_kernel(FILE *file, const struct test_form *form, size_t index)
{
    fprintf(file, ".visible .entry form%zu(.param .u64 sources, .param .u64 results)\n{\n", index);
    declare(file, "source", form->sources, form->source_count);
    declare(file, "result", form->results, form->result_count);
    fprintf(file,
            ".reg .b32 %%thread, %%scratch, %%slot, %%half; .reg .b64 %%from, %%cell;\n"
            "mov.u32 %%thread, %%tid.x; mov.u32 %%scratch, %%ctaid.x;\n"
            "mad.lo.u32 %%scratch, %%scratch, %d, %%thread;\n"
            "ld.param.u64 %%from, [sources]; mad.wide.u32 %%from, %%scratch, 8, %%from;\n"
            "ld.param.u64 %%cell, [results]; mad.wide.u32 %%cell, %%scratch, 8, %%cell;\n",
            BLOCK_THREADS);
    if (strstr(form->statements, "%slot"))
        fputs("mov.u32 %slot, tiles; mad.lo.u32 %slot, %thread, 16, %slot;\n", file);
    if (strstr(form->statements, "%half"))
        fputs("and.b32 %half, %thread, 16; shl.b32 %half, 0xffff, %half;\n", file);
    write_loads(file, form);
    for (size_t i = 0; i < form->accumulator_count; i++)
        fprintf(file, "mov.b32 %%result%zu, %%source%zu;\n", i, form->first_accumulator + i);
    fprintf(file, "%s\n", form->statements);
    write_stores(file, form);
    fputs("ret;\n}\n", file);
}

char *forms_module(const test_forms *forms)
{
    char *text;
    size_t length;
    FILE *file = memory_require(open_memstream(&text, &length));
    fprintf(file, ".version 8.7\n.target sm_90a\n.address_size 64\n.shared .align 1024 .b8 tiles[%d];\n",
            64 * BLOCK_THREADS);
    for (size_t i = 0; i < forms->count; i++)
        write_kernel(file, &forms->items[i], i);
    fclose(file);
    return text;
}
