#include "case/placeholders.h"

#include "base/memory.h"
#include "base/text.h"
#include "case/input_text.h"

#include <ctype.h>

enum { LONGEST_NAME = VALUE_NAME_SIZE - 1 };

struct filling {
    struct arena *arena;
    placeholder_filler *fill;
    void *context;
    struct error *error;
    size_t count;
    const char *names[INPUT_MAX_VALUES], *texts[INPUT_MAX_VALUES];
};

static bool is_name(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.-", text[length])))
        length++;
    return length > 0 && length <= LONGEST_NAME && !text[length];
}

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text;
}

// Whole numbers become real ones if any is.
static bool parse_numbers(struct arena *arena, struct placeholder *placeholder)
{
    struct value *values = arena_allocate(arena, placeholder->count, sizeof *values);
    bool is_real = false;
    for (size_t i = 0; i < placeholder->count; i++) {
        if (!value_parse(placeholder->name, placeholder->words[i], &values[i], &(struct error){0}) ||
            values[i].range.kind == VALUE_CHOICE)
            return false;
        is_real |= values[i].range.kind == VALUE_REAL;
    }
    placeholder->numbers = arena_allocate(arena, placeholder->count, sizeof *placeholder->numbers);
    size_t least = 0, most = 0;
    for (size_t i = 0; i < placeholder->count; i++) {
        placeholder->numbers[i] = is_real ? (union number){.real = value_real(&values[i])} : values[i].number;
        least = value_real(&values[i]) < value_real(&values[least]) ? i : least;
        most = value_real(&values[i]) >= value_real(&values[most]) ? i : most;
    }
    placeholder->range = (struct range){is_real                          ? VALUE_REAL
                                        : value_real(&values[least]) < 0 ? VALUE_INT
                                                                         : VALUE_SIZE,
                                        .lo = placeholder->numbers[least], .hi = placeholder->numbers[most]};
    return true;
}

static bool parse_range(struct arena *arena, char *low, char *dots, struct placeholder *placeholder,
                        struct error *error)
{
    *dots = '\0';
    placeholder->form = PLACEHOLDER_RANGE;
    placeholder->count = 2;
    placeholder->words =
        arena_copy(arena, (const char *[]){trimmed(low), trimmed(dots + 2)}, 2, sizeof(char *));
    if (!parse_numbers(arena, placeholder))
        return error_set(error, "a range has a number on each side, as in 1..4096");
    placeholder->range.lo = placeholder->numbers[0];
    placeholder->range.hi = placeholder->numbers[1];
    return range_is_valid(&placeholder->range) ||
           error_set(error, "the range is empty; put the smaller number first");
}

static bool parse_list(struct arena *arena, char *list, struct placeholder *placeholder, struct error *error)
{
    if (!strchr(list, ','))
        return error_set(error, "after the colon comes a range such as 1..4096, or a list such as 32,64,128");
    placeholder->words = arena_allocate(arena, strlen(list) + 1, sizeof(char *));
    for (char *word; (word = strsep(&list, ","));)
        if (!*(placeholder->words[placeholder->count++] = trimmed(word)))
            return error_set(error, "an item of the list is empty");
    placeholder->form = parse_numbers(arena, placeholder) ? PLACEHOLDER_NUMBERS : PLACEHOLDER_WORDS;
    return true;
}

// `inside` is what stands between the braces. A list of paths may have dots, and a range never has a slash.
static bool parse(struct arena *arena, char *inside, struct placeholder *placeholder, struct error *error)
{
    *placeholder = (struct placeholder){.name = trimmed(strsep(&inside, ":"))};
    if (!is_name(placeholder->name))
        return error_set(
            error,
            "a name has 1 to %d letters, digits, dots, dashes and underscores; write {{ for a brace itself",
            LONGEST_NAME);
    char *dots = inside && !strchr(inside, '/') ? strstr(inside, "..") : NULL;
    return !inside || (dots ? parse_range(arena, inside, dots, placeholder, error)
                            : parse_list(arena, inside, placeholder, error));
}

static const char *text_of(struct filling *filling, char *inside)
{
    struct placeholder placeholder;
    if (!parse(filling->arena, inside, &placeholder, filling->error))
        return NULL;
    for (size_t i = 0; i < filling->count; i++) {
        if (!text_equal(filling->names[i], placeholder.name))
            continue;
        if (placeholder.form == PLACEHOLDER_BARE)
            return filling->texts[i];
        error_set(filling->error, "that name is taken; write {%s} to use its value again", placeholder.name);
        return NULL;
    }
    if (filling->count == INPUT_MAX_VALUES) {
        error_set(filling->error, "a program may have %d values", INPUT_MAX_VALUES);
        return NULL;
    }
    filling->names[filling->count] = placeholder.name;
    return filling->texts[filling->count++] = filling->fill(filling->context, &placeholder, filling->error);
}

static const char *fill_word(struct filling *filling, const char *word)
{
    const char *filled = "";
    for (size_t plain; word[plain = strcspn(word, "{}")];) {
        const char *brace = word + plain, *end = strchr(brace, '}'), *text;
        if (brace[0] == brace[1]) {
            end = brace + 1;
            text = *brace == '{' ? "{" : "}";
        } else if (*brace == '}' || !end) {
            error_set(filling->error, "a brace has no partner; write it twice for a brace itself");
            return NULL;
        } else if (!(text = text_of(filling,
                                    arena_text(filling->arena, brace + 1, (size_t)(end - brace - 1))))) {
            return NULL;
        }
        filled = arena_format(filling->arena, "%s%.*s%s", filled, (int)plain, word, text);
        word = end + 1;
    }
    return arena_format(filling->arena, "%s%s", filled, word);
}

const char **placeholders_fill(struct arena *arena, const char *const *words, placeholder_filler *fill,
                               void *context, struct error *error)
{
    struct filling filling = {arena, fill, context, .error = error};
    size_t count = 0;
    while (words[count])
        count++;
    const char **filled = arena_allocate(arena, count + 1, sizeof *filled);
    for (size_t i = 0; i < count; i++) {
        if (!(filled[i] = fill_word(&filling, words[i]))) {
            error_prefix(error, "in the argument \"%s\"", words[i]);
            return NULL;
        }
    }
    return filled;
}
