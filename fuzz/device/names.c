#include "device/names.h"

#include "base/text.h"

#include <stdlib.h>

// The C++ ABI's demangler, whose own header is C++ only.
char *demangle(const char *mangled, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

// "void ns::scale<float>(float*)" becomes "void ns::scale".
static void drop_bracketed(char *text)
{
    int depth = 0;
    char *kept = text;
    for (; *text; text++) {
        if (strchr("<([{", *text))
            depth++;
        else if (strchr(">)]}", *text))
            depth--;
        else if (depth == 0)
            *kept++ = *text;
    }
    *kept = '\0';
}

// The demangler gives up on names as long as CUTLASS's. Each part of one stands behind its length.
static void set_last_part(char *name, size_t size, const char *mangled)
{
    char *part = (char *)mangled + strspn(mangled, "_ZNL");
    for (size_t length; (length = strtoul(part, &part, 10)) && length <= strlen(part); part += length)
        text_set(name, size, "%.*s", (int)length, part);
}

void name_as_written(char *name, size_t size, const char *mangled)
{
    // With -rdc, nvcc puts a prefix of its own before the name of a static.
    const char *start = text_starts_with(mangled, "__nv_static_") ? strstr(mangled, "_Z") : mangled;
    char *full = start && text_starts_with(start, "_Z") ? demangle(start, NULL, NULL, NULL) : NULL;
    if (!full) {
        text_set(name, size, "%s", mangled);
        if (start && text_starts_with(start, "_Z"))
            set_last_part(name, size, start);
        return;
    }
    drop_bracketed(full);
    const char *last = full + strlen(full);
    while (last > full && !strchr(": ", last[-1]))
        last--;
    text_set(name, size, "%s", *last ? last : mangled);
    free(full);
}

void place_at_instruction(struct place *place, const struct ptx_instruction *instruction)
{
    const struct ptx_location *location = instruction->location;
    if (!location) {
        TEXT_SET(place->file, "<ptx>");
        place->line = instruction->ptx_line;
        return;
    }
    const struct ptx_location *own = ptx_own_location(instruction);
    if (own)
        location = own;
    TEXT_SET(place->file, "%s", location->file);
    place->line = location->line;
}

void place_at_function(struct place *place, const struct ptx_function *function)
{
    for (size_t i = 0; function && i < function->instruction_count; i++)
        if (function->instructions[i].location) {
            place_at_instruction(place, &function->instructions[i]);
            return;
        }
}
