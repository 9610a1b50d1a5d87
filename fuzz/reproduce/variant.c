#include "reproduce/variant.h"

#include "base/text.h"

const struct variant_facts variants[VARIANT_COUNT] = {
    [VARIANT_OPTIMIZED] = {.name = "", .description = "the optimized build", .has_own_ptx = true},
    [VARIANT_DEBUG] = {.name = "debug", .description = "the -G build", .has_own_ptx = true},
    [VARIANT_PTXAS_O0] = {.name = "ptxas-O0",
                          .description = "the -Xptxas -O0 build",
                          .ptxas_flag = "-Xptxas=-O0"},
};

char *variant_path(const char *path, enum variant variant)
{
    return text_format("%s%s%s", path, variant == VARIANT_OPTIMIZED ? "" : ".", variants[variant].name);
}
