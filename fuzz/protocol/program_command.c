#include "protocol/program_command.h"

#include "base/memory.h"
#include "base/text.h"

enum { FIXED_TEXTS = 5, MOST_BYTES = 1 << 24 };

// The texts come before it, each with a zero byte behind it.
struct ending {
    uint32_t bytes, count;
    char mark[24];
};

static const char MARK[] = "lanefuzz program 1";

static void append_text(FILE *target, const char *text, struct ending *ending)
{
    ending->bytes += fwrite(text, 1, strlen(text) + 1, target);
    ending->count++;
}

void program_command_append(FILE *target, const struct program_command *command)
{
    struct ending ending = {0};
    TEXT_SET(ending.mark, "%s", MARK);
    const char *const fixed[FIXED_TEXTS] = {command->folder, command->path, command->stamp, command->preload,
                                            command->mismatch_text};
    for (size_t i = 0; i < FIXED_TEXTS; i++)
        append_text(target, fixed[i], &ending);
    for (const char *const *word = command->words; *word; word++)
        append_text(target, *word, &ending);
    fwrite(&ending, sizeof ending, 1, target);
}

static const char *read_texts(struct arena *arena, FILE *file, struct ending *ending)
{
    if (fseek(file, -(long)sizeof *ending, SEEK_END) != 0 || fread(ending, sizeof *ending, 1, file) != 1 ||
        memcmp(ending->mark, MARK, sizeof MARK) != 0 || ending->count <= FIXED_TEXTS ||
        MAX(ending->bytes, ending->count) > MOST_BYTES ||
        fseek(file, -(long)(sizeof *ending + ending->bytes), SEEK_END) != 0)
        return NULL;
    // Whatever the file holds, there are enough zero bytes.
    char *texts = arena_allocate(arena, (size_t)ending->bytes + ending->count, 1);
    return fread(texts, 1, ending->bytes, file) == ending->bytes ? texts : NULL;
}

bool program_command_read(struct arena *arena, const char *target, struct program_command *command)
{
    FILE *file = fopen(target, "re");
    if (!file)
        return false;
    struct ending ending;
    const char *text = read_texts(arena, file, &ending);
    fclose(file);
    if (!text)
        return false;
    const char **texts = arena_allocate(arena, (size_t)ending.count + 1, sizeof *texts);
    for (size_t i = 0; i < ending.count; i++, text += strlen(text) + 1)
        texts[i] = text;
    *command =
        (struct program_command){texts[0], texts[1], texts[2], texts[3], texts[4], texts + FIXED_TEXTS};
    return true;
}
