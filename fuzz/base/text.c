#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

static void drop_partial_character(char *text, size_t length)
{
    size_t start = length;
    while (start > 0 && ((uint8_t)text[start - 1] & 0xc0) == 0x80)
        start--;
    if (start == 0 || (uint8_t)text[start - 1] < 0xc0)
        return;
    const uint8_t lead = (uint8_t)text[--start];
    const size_t needed = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (length - start < needed)
        text[start] = '\0';
}

void text_set(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    if ((size_t)length >= size)
        drop_partial_character(text, size - 1);
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_require(length < 0 ? NULL : text);
}

const char *text_without_byte_order_mark(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return text_starts_with(text, mark) ? text + strlen(mark) : text;
}

char *text_take_line(const char **rest, const char *comment_starts)
{
    char *line = memory_require(strndup(*rest, strcspn(*rest, "\r\n")));
    *rest += strlen(line);
    *rest += text_starts_with(*rest, "\r\n") ? 2 : **rest != '\0';
    line[strcspn(line, comment_starts)] = '\0';
    for (char *space = line; (space = strstr(space, "\xc2\xa0"));) // no-break, as pasted from a web page
        space[0] = space[1] = ' ';
    return line;
}

char *text_trim(char *text)
{
    text += strspn(text, " \t\f\v");
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}
