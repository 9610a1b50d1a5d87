// Resolves names across modules, and gives variables their memory and their first values.
#include "executor/link.h"

#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>

const struct unit *link_unit(const struct link *link, const struct ptx_module *module)
{
    for (size_t i = 0; i < link->units.count; i++)
        if (link->units.items[i].module == module)
            return &link->units.items[i];
    return NULL;
}

static const void *definition(const struct link *link, const struct ptx_module *module, const char *name,
                              const void *declaration)
{
    const uintptr_t scope = (uintptr_t)link_unit(link, module)->first_linked;
    const void *found = table_get(&link->definitions, scope, hash_text(name)).borrowed;
    return found ? found : declaration;
}

const struct ptx_function *link_function(const struct link *link, const struct ptx_function *function)
{
    if (function->has_body && function->linkage == PTX_INTERNAL)
        return function;
    return definition(link, function->module, function->name, function);
}

const struct ptx_variable *link_variable(const struct link *link, const struct ptx_module *module,
                                         const struct ptx_variable *variable)
{
    return variable->linkage == PTX_INTERNAL ? variable : definition(link, module, variable->name, variable);
}

uint64_t link_variable_address(const struct link *link, const struct ptx_module *module,
                               const struct ptx_variable *variable)
{
    return table_get(&link->addresses, (uintptr_t)link_variable(link, module, variable), 0).number;
}

// The first cell of several has no memory of its own.
static size_t first_owner(const struct link *link, size_t cell)
{
    return cell + (link->copy_count > 0);
}

static size_t cells_end(const struct link *link, size_t cell)
{
    return cell + 1 + link->copy_count;
}

uint64_t link_address_on_device(const struct link *link, uint64_t address, uint32_t ordinal)
{
    return link->copy_count && region_holds(VARIABLE_REGION, address)
               ? cell_start(VARIABLE_REGION, cell_of(VARIABLE_REGION, address) + 1 + ordinal)
               : address;
}

void link_point_at_copies(struct link *link, uint32_t ordinal)
{
    for (size_t cell = 0; cell < link->variables.count; cell = cells_end(link, cell)) {
        struct object *variable = &link->variables.items[cell];
        variable->whole = variable + 1 + ordinal;
        variable->memory = variable->whole->memory;
    }
}

void link_point_at_nothing(struct link *link)
{
    for (size_t cell = 0; cell < link->variables.count; cell = cells_end(link, cell)) {
        link->variables.items[cell].whole = NULL;
        link->variables.items[cell].memory = NULL;
    }
}

static uint64_t function_cell(const struct link *link, const struct ptx_function *function)
{
    function = link_function(link, function);
    return link_unit(link, function->module)->first_function + function->index;
}

uint64_t link_function_address(const struct link *link, const struct ptx_function *function)
{
    return cell_start(FUNCTION_REGION, function_cell(link, function));
}

const struct ptx_function *link_function_at(const struct link *link, uint64_t address)
{
    const uint64_t cell = cell_of(FUNCTION_REGION, address);
    if (cell >= link->functions.count || address != cell_start(FUNCTION_REGION, cell))
        return NULL;
    return link->functions.items[cell];
}

// A strong definition displaces a weak one.
static void define(struct link *link, const struct unit *unit, const char *name, enum ptx_linkage linkage,
                   const void *defined)
{
    if (linkage == PTX_INTERNAL || linkage == PTX_EXTERN)
        return;
    union entry *entry = table_entry(&link->definitions, (uintptr_t)unit->first_linked, hash_text(name));
    if (!entry->borrowed || linkage == PTX_VISIBLE)
        entry->borrowed = defined;
}

static void define_names(struct link *link, const struct unit *unit)
{
    const struct ptx_module *module = unit->module;
    for (size_t i = 0; i < module->function_count; i++) {
        const struct ptx_function *function = module->functions[i];
        ARRAY_PUSH(link->functions, function);
        if (function->has_body)
            define(link, unit, function->name, function->linkage, function);
    }
    for (size_t i = 0; i < module->variable_count; i++)
        define(link, unit, module->variables[i]->name, module->variables[i]->linkage, module->variables[i]);
}

struct variable_visit {
    struct link *link;
    const struct ptx_module *module;
    struct error *error;
};

typedef bool variable_visitor(const struct variable_visit *visit, const struct ptx_variable *variable);

static bool visit_list(const struct variable_visit *visit, variable_visitor *visitor,
                       const struct ptx_variable *const *variables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct ptx_variable *variable = variables[i];
        const bool has_memory = (variable->space == PTX_GLOBAL || variable->space == PTX_CONST) &&
                                variable->linkage != PTX_EXTERN &&
                                link_variable(visit->link, visit->module, variable) == variable;
        if (has_memory && !visitor(visit, variable))
            return false;
    }
    return true;
}

// Visits the global and constant variables that the modules linked with `first` define.
static bool visit_variables(struct link *link, const struct ptx_module *first, variable_visitor *visitor,
                            struct error *error)
{
    for (size_t i = 0; i < link->units.count; i++) {
        if (link->units.items[i].first_linked != first)
            continue;
        const struct ptx_module *module = link->units.items[i].module;
        const struct variable_visit visit = {link, module, error};
        if (!visit_list(&visit, visitor, module->variables, module->variable_count))
            return false;
        for (size_t j = 0; j < module->function_count; j++) {
            const struct ptx_function *function = module->functions[j];
            if (!visit_list(&visit, visitor, function->variables, function->variable_count))
                return false;
        }
    }
    return true;
}

static bool place_variable(const struct variable_visit *visit, const struct ptx_variable *variable)
{
    struct link *link = visit->link;
    void *memory = link->placer.place(link->placer.context, variable);
    if (!memory)
        return error_set(visit->error, "there is no room for the __managed__ variable %s", variable->name);
    if (variable->initializer)
        memcpy(memory, variable->initializer, variable->bytes);
    else
        memset(memory, 0, variable->bytes);
    table_entry(&link->addresses, (uintptr_t)variable, 0)->owned = memory;
    return true;
}

static void write_in_copies(const struct link *link, const struct ptx_variable *variable, uint64_t offset,
                            const void *bytes, size_t size)
{
    const union entry entry = table_get(&link->addresses, (uintptr_t)variable, 0);
    if (!region_holds(VARIABLE_REGION, entry.number)) {
        memcpy((uint8_t *)entry.owned + offset, bytes, size);
        return;
    }
    const size_t cell = cell_of(VARIABLE_REGION, entry.number);
    for (size_t i = first_owner(link, cell); i < cells_end(link, cell); i++)
        memcpy(link->variables.items[i].memory + offset, bytes, size);
}

static bool allocate_variable(const struct variable_visit *visit, const struct ptx_variable *variable)
{
    struct link *link = visit->link;
    if (variable->is_managed && link->placer.place)
        return place_variable(visit, variable);
    if (variable->bytes > cell_capacity(VARIABLE_REGION))
        return error_set(
            visit->error,
            "the variable %s is over the executor's limit of 1.5 GiB; allocate it with cudaMalloc",
            variable->name);
    size_t cell = 0;
    while (cell < link->variables.count && link->variables.items[first_owner(link, cell)].memory)
        cell = cells_end(link, cell);
    if (cells_end(link, cell) > VARIABLE_REGION.cell_count)
        return error_set(visit->error,
                         "the executor holds at most %zu device variables; build the target from fewer files",
                         link->variables.count / cells_end(link, 0));

    for (size_t i = cell; i < cells_end(link, cell); i++) {
        const struct object object = {
            .memory = i < first_owner(link, cell) ? NULL : memory_allocate(variable->bytes, 1),
            .start = cell_start(VARIABLE_REGION, i),
            .bytes = variable->bytes,
            .name = variable->name,
            .space = variable->space};
        if (i == link->variables.count)
            ARRAY_PUSH(link->variables, object);
        link->variables.items[i] = object;
    }
    table_entry(&link->addresses, (uintptr_t)variable, 0)->number = cell_start(VARIABLE_REGION, cell);
    if (variable->initializer)
        write_in_copies(link, variable, 0, variable->initializer, variable->bytes);
    return true;
}

static bool relocate_variable(const struct variable_visit *visit, const struct ptx_variable *variable)
{
    const struct link *link = visit->link;
    for (size_t i = 0; i < variable->relocation_count; i++) {
        const struct ptx_relocation *relocation = &variable->relocations[i];
        uint64_t address = relocation->function
                               ? link_function_address(link, relocation->function)
                               : link_variable_address(link, visit->module, relocation->variable);
        if (!address)
            return error_set(visit->error,
                             "%s points at %s, which no module defines; add its file to the build",
                             variable->name, relocation->variable->name);
        address += (uint64_t)relocation->addend;
        write_in_copies(link, variable, relocation->offset, &address,
                        MIN(sizeof address, variable->bytes - relocation->offset));
    }
    return true;
}

bool link_load(struct link *link, const struct ptx_module *const *modules, const struct numbering *numberings,
               size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(link->units, (struct unit){modules[i], numberings[i], modules[0], link->functions.count});
        define_names(link, &link->units.items[link->units.count - 1]);
    }
    if (!count || (visit_variables(link, modules[0], allocate_variable, error) &&
                   visit_variables(link, modules[0], relocate_variable, error)))
        return true;
    link_unload(link, modules[0]);
    return false;
}

static void release_cells(struct link *link, size_t cell)
{
    for (size_t i = cell; i < cells_end(link, cell); i++) {
        struct object *object = &link->variables.items[i];
        if (i >= first_owner(link, cell))
            free(object->memory);
        shadow_release(&object->shadow);
        *object = (struct object){
            .start = object->start, .name = "a variable of an unloaded module", .space = PTX_GLOBAL};
    }
}

static bool free_variable(const struct variable_visit *visit, const struct ptx_variable *variable)
{
    struct link *link = visit->link;
    const uint64_t address = link_variable_address(link, visit->module, variable);
    table_remove(&link->addresses, (uintptr_t)variable, 0);
    if (!region_holds(VARIABLE_REGION, address))
        return true;
    release_cells(link, cell_of(VARIABLE_REGION, address));
    return true;
}

static void forget_names(struct link *link, const struct unit *unit)
{
    const struct ptx_module *module = unit->module;
    for (size_t i = 0; i < module->function_count; i++) {
        link->functions.items[unit->first_function + i] = NULL;
        table_remove(&link->definitions, (uintptr_t)unit->first_linked,
                     hash_text(module->functions[i]->name));
    }
    for (size_t i = 0; i < module->variable_count; i++)
        table_remove(&link->definitions, (uintptr_t)unit->first_linked,
                     hash_text(module->variables[i]->name));
}

void link_unload(struct link *link, const struct ptx_module *module)
{
    const struct ptx_module *first = link_unit(link, module)->first_linked;
    visit_variables(link, first, free_variable, NULL);
    size_t count = 0;
    for (size_t i = 0; i < link->units.count; i++)
        if (link->units.items[i].first_linked == first)
            forget_names(link, &link->units.items[i]);
        else
            link->units.items[count++] = link->units.items[i];
    link->units.count = count;
    while (link->functions.count && !link->functions.items[link->functions.count - 1])
        link->functions.count--;
}

void link_release(struct link *link)
{
    for (size_t cell = 0; cell < link->variables.count; cell = cells_end(link, cell))
        release_cells(link, cell);
    free(link->variables.items);
    free(link->functions.items);
    free(link->units.items);
    table_release(&link->definitions);
    table_release(&link->addresses);
}

static void mark_relocated(const struct link *link, const struct ptx_variable *const *variables, size_t count,
                           bool *taken)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < variables[i]->relocation_count; j++)
            if (variables[i]->relocations[j].function)
                taken[function_cell(link, variables[i]->relocations[j].function)] = true;
}

static void mark_mentioned(const struct link *link, const struct ptx_function *function, bool *taken)
{
    mark_relocated(link, function->variables, function->variable_count, taken);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        for (size_t j = 0; instruction->opcode != PTX_OP_CALL && j < instruction->operand_count; j++)
            if (instruction->operands[j].kind == PTX_OPERAND_FUNCTION)
                taken[function_cell(link, instruction->operands[j].function)] = true;
    }
}

bool *link_taken_addresses(const struct link *link, const struct ptx_module *module)
{
    bool *taken = memory_allocate(link->functions.count, sizeof *taken);
    const struct ptx_module *first = link_unit(link, module)->first_linked;
    for (size_t i = 0; i < link->units.count; i++) {
        if (link->units.items[i].first_linked != first)
            continue;
        const struct ptx_module *linked = link->units.items[i].module;
        mark_relocated(link, linked->variables, linked->variable_count, taken);
        for (size_t j = 0; j < linked->function_count; j++)
            mark_mentioned(link, linked->functions[j], taken);
    }
    return taken;
}
