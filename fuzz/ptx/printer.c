// Turns a parsed module back into PTX.
#include "ptx/printer.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_moved_to_module(const struct ptx_variable *variable)
{
    return variable->space == PTX_GLOBAL || variable->space == PTX_CONST ||
           (variable->space == PTX_SHARED && !variable->owner->is_kernel);
}

const char *ptx_printed_name(const struct ptx_variable *variable, struct ptx_printed_name *room)
{
    if (!variable->owner)
        return variable->name;
    if (variable->space == PTX_REG)
        TEXT_SET(room->text, "%%r%u", variable->index);
    else if (is_moved_to_module(variable))
        TEXT_SET(room->text, "$moved%u_%u", variable->owner->index, variable->index);
    else
        TEXT_SET(room->text, "$v%u", variable->index);
    return room->text;
}

void ptx_print_header(FILE *out, const struct ptx_module *module)
{
    fprintf(out, ".version %u.%u\n.target %s\n.address_size 64\n\n", module->version / 10,
            module->version % 10, module->target_name);
}

static void print_linkage(FILE *out, enum ptx_linkage linkage)
{
    if (linkage != PTX_INTERNAL)
        fprintf(out, "%s ", ptx_linkage_directive(linkage));
}

static void print_declarator(FILE *out, const struct ptx_variable *variable)
{
    const uint32_t element_bytes = ptx_type_bytes(variable->type);
    print_linkage(out, variable->linkage);
    fprintf(out, ".%s%s", ptx_space_name(variable->space),
            variable->is_managed ? " .attribute(.managed)" : "");
    if (variable->space != PTX_REG && (variable->is_array || variable->alignment != element_bytes))
        fprintf(out, " .align %u", variable->alignment);
    fprintf(out, " .%s %s", ptx_type_name(variable->type), PTX_NAME(variable));
    if (variable->is_array && variable->bytes)
        fprintf(out, "[%" PRIu64 "]", variable->bytes / element_bytes);
    else if (variable->is_array)
        fputs("[]", out);
}

static void print_offset(FILE *out, int64_t offset)
{
    if (offset)
        fprintf(out, "+%" PRId64, offset);
}

static void print_relocation(FILE *out, const struct ptx_relocation *relocation)
{
    fprintf(out, relocation->generic ? "generic(%s)" : "%s",
            relocation->variable ? PTX_NAME(relocation->variable) : relocation->function->name);
    print_offset(out, relocation->addend);
}

// `relocation` is the one that covers the element, or NULL.
static void print_element(FILE *out, const struct ptx_variable *variable, uint64_t offset,
                          const struct ptx_relocation *relocation)
{
    const uint32_t bytes = ptx_type_bytes(variable->type);
    uint64_t bits = 0;
    memcpy(&bits, variable->initializer + offset, MIN(bytes, sizeof bits));
    if (relocation && bytes == 1) {
        fprintf(out, "0x%" PRIX64 "(", (uint64_t)UINT8_MAX << 8 * (offset - relocation->offset));
        print_relocation(out, relocation);
        fputc(')', out);
    } else if (relocation) {
        print_relocation(out, relocation);
    } else {
        fprintf(out,
                variable->type == PTX_F32   ? "0f%08" PRIX64
                : variable->type == PTX_F64 ? "0d%016" PRIX64
                                            : "%" PRIu64,
                bits);
    }
}

static void print_initializer(FILE *out, const struct ptx_variable *variable)
{
    uint64_t end = variable->bytes;
    while (end > 1 && !variable->initializer[end - 1])
        end--;
    if (variable->relocation_count)
        end = MAX(end, variable->relocations[variable->relocation_count - 1].offset + sizeof(uint64_t));

    fputs(variable->is_array ? " = {" : " = ", out);
    size_t next = 0;
    for (uint64_t offset = 0; offset < end; offset += ptx_type_bytes(variable->type)) {
        if (next < variable->relocation_count &&
            offset >= variable->relocations[next].offset + sizeof(uint64_t))
            next++;
        const bool is_covered =
            next < variable->relocation_count && offset >= variable->relocations[next].offset;
        fputs(offset ? ", " : "", out);
        print_element(out, variable, offset, is_covered ? &variable->relocations[next] : NULL);
    }
    fputs(variable->is_array ? "}" : "", out);
}

static void print_variable(FILE *out, const struct ptx_variable *variable)
{
    print_declarator(out, variable);
    if (variable->initializer)
        print_initializer(out, variable);
    fputs(";\n", out);
}

void ptx_print_variables(FILE *out, const struct ptx_module *module, bool only_shared)
{
    for (size_t i = 0; i < module->variable_count; i++)
        if (!only_shared || module->variables[i]->space == PTX_SHARED)
            print_variable(out, module->variables[i]);
    for (size_t f = 0; f < module->function_count; f++)
        for (size_t i = 0; i < module->functions[f]->variable_count; i++) {
            const struct ptx_variable *variable = module->functions[f]->variables[i];
            if (is_moved_to_module(variable) && (!only_shared || variable->space == PTX_SHARED))
                print_variable(out, variable);
        }
}

static void print_parameters(FILE *out, const struct ptx_variable *const *parameters, size_t count)
{
    fputc('(', out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        print_declarator(out, parameters[i]);
    }
    fputc(')', out);
}

static void print_signature(FILE *out, const struct ptx_function *function)
{
    if (function->result_count) {
        print_parameters(out, function->results, function->result_count);
        fputc(' ', out);
    }
    fputs(function->name, out);
    print_parameters(out, function->parameters, function->parameter_count);
    if (!function->is_kernel)
        fputs(function->other_directives, out);
}

static void print_head(FILE *out, const struct ptx_function *function)
{
    print_linkage(out, function->linkage);
    fputs(function->is_kernel ? ".entry " : ".func ", out);
    print_signature(out, function);
}

void ptx_print_declaration(FILE *out, const struct ptx_function *function)
{
    print_head(out, function);
    fputs(";\n", out);
}

static void print_extents(FILE *out, const char *directive, const uint32_t extents[3])
{
    if (extents[0])
        fprintf(out, " %s %u, %u, %u", directive, extents[0], extents[1], extents[2]);
}

static void print_locals(FILE *out, const struct ptx_variable *const *variables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!variables[i]->is_parameter && !is_moved_to_module(variables[i]))
            print_variable(out, variables[i]);
}

void ptx_print_opening(FILE *out, const struct ptx_function *function)
{
    fputc('\n', out);
    print_head(out, function);
    print_extents(out, ".maxntid", function->max_threads);
    print_extents(out, ".reqntid", function->required_threads);
    if (function->min_blocks)
        fprintf(out, " .minnctapersm %u", function->min_blocks);
    if (function->max_registers)
        fprintf(out, " .maxnreg %u", function->max_registers);
    fprintf(out, "%s\n{\n", function->is_kernel ? function->other_directives : "");
    print_locals(out, function->registers, function->register_count);
    print_locals(out, function->variables, function->variable_count);
}

static void print_items(FILE *out, const char *open, const struct ptx_operand *items, size_t count,
                        const char *close)
{
    fputs(open, out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        ptx_print_operand(out, &items[i]);
    }
    fputs(close, out);
}

static void print_address(FILE *out, const struct ptx_operand *address)
{
    print_items(out, "[", address->items, 1, "");
    print_offset(out, address->value);
    print_items(out, address->item_count > 1 ? ", " : "", address->items + 1, address->item_count - 1, "]");
}

void ptx_print_operand(FILE *out, const struct ptx_operand *operand)
{
    fputs(operand->negated ? "!" : operand->has_minus ? "-" : "", out);
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
    case PTX_OPERAND_VARIABLE:
        fputs(PTX_NAME(operand->variable), out);
        print_offset(out, operand->value);
        if (operand->selector)
            fprintf(out, ".%s", operand->selector);
        break;
    case PTX_OPERAND_SPECIAL:
    case PTX_OPERAND_FUNCTION:
        fputs(operand->name, out);
        break;
    case PTX_OPERAND_INTEGER:
        fprintf(out, "%" PRId64, operand->value);
        break;
    case PTX_OPERAND_FLOAT:
        fprintf(out, "0f%08" PRIX64, operand->value);
        break;
    case PTX_OPERAND_DOUBLE:
        fprintf(out, "0d%016" PRIX64, operand->value);
        break;
    case PTX_OPERAND_LABEL:
        fprintf(out, "$L%" PRId64, operand->value);
        break;
    case PTX_OPERAND_ADDRESS:
        print_address(out, operand);
        break;
    case PTX_OPERAND_VECTOR:
        print_items(out, "{", operand->items, operand->item_count, "}");
        break;
    case PTX_OPERAND_LIST:
        print_items(out, "(", operand->items, operand->item_count, ")");
        break;
    case PTX_OPERAND_PAIR:
        print_items(out, "", operand->items, 1, "|");
        ptx_print_operand(out, &operand->items[1]);
        break;
    case PTX_OPERAND_SINK:
        fputc('_', out);
        break;
    case PTX_OPERAND_NAME:
        fputs("$targets", out);
        break;
    }
}

// The prototype or the list of targets that an indirect call or branch names, or NULL.
static const struct ptx_operand *targets_of(const struct ptx_instruction *instruction)
{
    const size_t count = instruction->operand_count;
    return count && instruction->operands[count - 1].kind == PTX_OPERAND_NAME
               ? &instruction->operands[count - 1]
               : NULL;
}

static void print_targets(FILE *out, const struct ptx_instruction *instruction,
                          const struct ptx_operand *targets)
{
    if (targets->function) {
        fputs("$targets: .callprototype ", out);
        print_signature(out, targets->function);
    } else {
        fprintf(out, "$targets: .%stargets", instruction->opcode == PTX_OP_CALL ? "call" : "branch");
        print_items(out, " ", targets->items, targets->item_count, "");
    }
    fputs(";\n", out);
}

void ptx_print_instruction(FILE *out, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *targets = targets_of(instruction);
    if (targets) {
        fputs("{\n", out);
        print_targets(out, instruction, targets);
    }
    if (instruction->used_bytes_mask)
        fprintf(out, ".pragma \"used_bytes_mask %u\";\n", instruction->used_bytes_mask);
    if (instruction->guard)
        fprintf(out, "@%s%s ", instruction->guard_negated ? "!" : "", PTX_NAME(instruction->guard));
    fputs(instruction->spelling, out);
    print_items(out, instruction->operand_count ? " " : "", instruction->operands, instruction->operand_count,
                targets ? ";\n}\n" : ";\n");
}

bool *ptx_find_labels(const struct ptx_function *function)
{
    bool *is_label = memory_allocate(function->instruction_count + 1, sizeof *is_label);
    for (size_t i = 0; i < function->instruction_count; i++) {
        size_t count;
        const struct ptx_operand *targets = ptx_branch_targets(&function->instructions[i], &count);
        for (size_t t = 0; t < count; t++)
            if (targets[t].kind == PTX_OPERAND_LABEL)
                is_label[targets[t].value] = true;
    }
    return is_label;
}

void ptx_print_label(FILE *out, const struct ptx_function *function, size_t index)
{
    fprintf(out, "$L%zu:\n", index);
    if (index < function->instruction_count && function->instructions[index].no_unroll)
        fputs(".pragma \"nounroll\";\n", out);
}

static void print_definition(FILE *out, const struct ptx_function *function)
{
    bool *is_label = ptx_find_labels(function);
    ptx_print_opening(out, function);
    for (size_t i = 0; i <= function->instruction_count; i++) {
        if (is_label[i])
            ptx_print_label(out, function, i);
        if (i < function->instruction_count)
            ptx_print_instruction(out, &function->instructions[i]);
    }
    fputs("}\n", out);
    free(is_label);
}

char *ptx_print(const struct ptx_module *module)
{
    char *text = NULL;
    size_t length;
    FILE *out = memory_require(open_memstream(&text, &length));
    ptx_print_header(out, module);
    for (size_t i = 0; i < module->function_count; i++)
        ptx_print_declaration(out, module->functions[i]);
    ptx_print_variables(out, module, false);
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->has_body)
            print_definition(out, module->functions[i]);
    fclose(out);
    return memory_require(text);
}
