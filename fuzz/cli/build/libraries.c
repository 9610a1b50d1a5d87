#include "cli/build/libraries.h"

#include "base/files.h"
#include "base/text.h"
#include "intercept/families.h"

#include <ar.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

// These never use the device by themselves.
static const char *const host_libraries[] = {
    "m", "c", "dl", "rt", "pthread", "stdc++", "gomp", "cudadevrt", "cudart_static", "fftw3", "gcc_s"};

bool library_is_known(const char *name)
{
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(host_libraries); i++)
        known |= text_equal(name, host_libraries[i]);
    return known || family_has_library(name, true);
}

// "libcublas.so.13" and "libcublas_static.a" are both "cublas".
static bool is_known_file(const char *path)
{
    const char *file = basename(path), *variant = strstr(file, "_static");
    char name[64];
    TEXT_SET(name, "%.*s", (int)(variant ? (size_t)(variant - file) : strcspn(file, ".")), file);
    return text_starts_with(name, "lib") && library_is_known(name + strlen("lib"));
}

// NULL if it is in no folder of -L.
static const char *find_file(struct arena *arena, const struct words *link, const char *name)
{
    static const char *const endings[] = {"so", "a"};
    for (size_t i = 0; i + 1 < link->count; i++)
        for (size_t k = 0; text_equal(link->items[i], "-L") && k < COUNT_OF(endings); k++) {
            const char *path = arena_format(arena, "%s/lib%s.%s", link->items[i + 1], name, endings[k]);
            if (file_exists(path))
                return path;
        }
    return NULL;
}

// False for a linker script and a thin archive, which only name other files.
static bool holds_code(const char *path)
{
    char start[SARMAG + 1] = "";
    FILE *file = fopen(path, "rbe");
    const bool is_read = file && fread(start, SARMAG, 1, file) == 1;
    if (file)
        fclose(file);
    return is_read && (text_equal(start, ARMAG) || text_starts_with(start, ELFMAG));
}

struct libraries libraries_find(struct arena *arena, const struct flags *flags)
{
    struct libraries found = {0};
    for (size_t i = 0; i < flags->libraries.count; i++) {
        const char *given = flags->libraries.items[i];
        const char *path = flags_is_prebuilt(given) ? given : find_file(arena, &flags->link, given);
        // An object among the files is no part of the flags, and is linked as the compiled ones are.
        if (!path || !words_hold(&flags->link, given) || is_known_file(path) || !holds_code(path))
            continue;
        struct words *list =
            text_ends_with(path, ".a") || text_ends_with(path, ".o") ? &found.archives : &found.shared;
        if (!words_hold(list, path))
            WORDS_ADD(arena, list, path);
    }
    return found;
}

// ldd prints "NAME => PATH (ADDRESS)". The linker will complain of one that is not found.
void libraries_add_needed(struct arena *arena, const char *path, struct words *shared)
{
    struct words command = {0};
    WORDS_ADD(arena, &command, "ldd", path);
    char *rest = words_run(arena, &command, &(struct error){0});
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *arrow = strstr(line, "=> /"), *address = strrchr(line, '(');
        if (!arrow || !address)
            continue;
        address[-1] = '\0';
        const char *needed = arrow + strlen("=> "), *real = words_adopt(arena, realpath(needed, NULL));
        if (real && !is_known_file(needed) && !words_hold(shared, real))
            WORDS_ADD(arena, shared, real);
    }
}

const char *libraries_spell_flag(struct arena *arena, const struct flags *flags, const char *word)
{
    const bool has_version = words_hold(&flags->libraries, word) && strstr(basename(word), ".so.");
    return has_version ? arena_format(arena, "-Xlinker=\"%s\"", word) : word;
}

// A folder of stubs must never stand in for the driver's libraries.
void libraries_add_search_path(struct arena *arena, const struct libraries *libraries, struct words *command)
{
    for (size_t i = 0; i < libraries->shared.count; i++) {
        const char *path = words_adopt(arena, realpath(libraries->shared.items[i], NULL));
        if (path && !strstr(path, "/stubs/"))
            WORDS_ADD(arena, command,
                      arena_format(arena, "-Xlinker=\"-rpath=%.*s\"", (int)(basename(path) - path), path));
    }
}
