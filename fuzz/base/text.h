// Formatting into fixed arrays and onto the heap.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Both cut off what does not fit.
#define TEXT_SET(array, ...) text_set(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_set((array) + strlen(array), sizeof(array) - strlen(array), __VA_ARGS__)

// Within another macro, this quotes what the argument stands for, such as a versioned symbol of cuda.h.
#define TEXT_OF(text) #text

// Cuts between characters, so that UTF-8 stays valid.
__attribute__((format(printf, 3, 4))) void text_set(char *text, size_t size, const char *format, ...);
// Release the result with free().
__attribute__((format(printf, 1, 2), returns_nonnull)) char *text_format(const char *format, ...);

const char *text_without_byte_order_mark(const char *text);
// The next line of a text as editors save it, up to any character that starts a comment. Release it with
// free().
__attribute__((returns_nonnull)) char *text_take_line(const char **rest, const char *comment_starts);
// Cuts off the blanks at both ends, in place.
char *text_trim(char *text);

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool text_ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && text_equal(text + strlen(text) - strlen(end), end);
}

static inline const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
