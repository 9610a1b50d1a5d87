// Gathers, stores and reads back what a target was built from.
#include "cli/build/provenance.h"

#include "base/files.h"
#include "base/quote.h"
#include "base/text.h"

#include <jansson.h>
#include <stdlib.h>

// The JSON follows it.
static const char mark[] = "lanefuzz provenance 1: ";

static const struct list {
    const char *key;
    size_t offset;
} lists[] = {
    {"sources", offsetof(struct provenance, sources)},
    {"headers", offsetof(struct provenance, headers)},
    {"flags", offsetof(struct provenance, flags)},
    {"libraries", offsetof(struct provenance, libraries)},
};

static const char *const path_flags[] = {"-I", "-L", "-isystem", "-include"};

// A path that does not exist stays as it is.
static const char *absolute(struct arena *arena, const char *path)
{
    const char *real = words_adopt(arena, realpath(path, NULL));
    return real ? real : path;
}

static const char *settle_flag(struct arena *arena, const char *before, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(path_flags); i++) {
        if (text_equal(before, path_flags[i]))
            return absolute(arena, word);
        if (!text_starts_with(word, path_flags[i]))
            continue;
        const size_t length = strlen(path_flags[i]) + (word[strlen(path_flags[i])] == '=');
        return arena_format(arena, "%.*s%s", (int)length, word, absolute(arena, word + length));
    }
    return word;
}

static const char *toolkit_include_folder(struct arena *arena, const struct words *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (!text_ends_with(inputs->items[i], "/cuda_runtime.h"))
            continue;
        const char *header = absolute(arena, inputs->items[i]);
        return arena_text(arena, header, basename(header) - header);
    }
    return NULL;
}

struct provenance provenance_gather(struct arena *arena, const struct words *files,
                                    const struct words *inputs, const struct words *flags)
{
    struct provenance provenance = {0};
    for (size_t i = 0; i < files->count; i++)
        WORDS_ADD(arena, &provenance.sources, absolute(arena, files->items[i]));
    for (size_t i = 0; i < flags->count; i++)
        WORDS_ADD(arena, &provenance.flags,
                  settle_flag(arena, i ? flags->items[i - 1] : "", flags->items[i]));
    const char *toolkit = toolkit_include_folder(arena, inputs);
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = absolute(arena, inputs->items[i]);
        const bool comes_with_tools = text_starts_with(path, "/usr/include/") || strstr(path, "/lib/gcc/") ||
                                      text_ends_with(path, "/lanefuzz.h") ||
                                      text_ends_with(path, "/lanefuzz_pool.h") ||
                                      (toolkit && text_starts_with(path, toolkit));
        if (!comes_with_tools && !words_hold(&provenance.sources, path) &&
            !words_hold(&provenance.headers, path))
            WORDS_ADD(arena, &provenance.headers, path);
    }
    return provenance;
}

const char *provenance_text(struct arena *arena, const struct provenance *provenance)
{
    json_t *object = json_object();
    for (const struct list *list = lists; list < lists + COUNT_OF(lists); list++) {
        const struct words *words = (const void *)((const char *)provenance + list->offset);
        json_t *array = json_array();
        for (size_t i = 0; i < words->count; i++)
            json_array_append_new(array, json_string(words_adopt(arena, quote_stray_bytes(words->items[i]))));
        json_object_set_new(object, list->key, array);
    }
    const char *text = words_adopt(arena, memory_require(json_dumps(object, JSON_COMPACT)));
    json_decref(object);
    return arena_format(arena, "%s%s", mark, text);
}

bool provenance_read(struct arena *arena, const char *target, struct provenance *provenance,
                     struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(target, SIZE_MAX / 2, &size, error);
    if (!bytes)
        return false;
    const char *text = memmem(bytes, size, mark, strlen(mark));
    json_t *object = text ? json_loads(text + strlen(mark), 0, NULL) : NULL;
    free(bytes);
    if (!object)
        return error_set(error, "%s does not say what it was built from; make it again with `lanefuzz build`",
                         target);
    *provenance = (struct provenance){0};
    for (const struct list *list = lists; list < lists + COUNT_OF(lists); list++) {
        const json_t *array = json_object_get(object, list->key);
        for (size_t i = 0; json_is_string(json_array_get(array, i)); i++)
            WORDS_ADD(arena, (void *)((char *)provenance + list->offset),
                      arena_format(arena, "%s", json_string_value(json_array_get(array, i))));
    }
    json_decref(object);
    return true;
}
