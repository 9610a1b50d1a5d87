#include "case/labels.h"

#include "base/text.h"
#include "case/input_text.h"

#include <ctype.h>

static bool reads_back(const char *text)
{
    struct value value;
    return value_parse("label", text, &value, &(struct error){0}) &&
           text_equal(value_text(&value).text, text);
}

static struct label as_word(const char *name)
{
    struct label label;
    TEXT_SET(label.text, "%s", name);
    if (!*name || (*name != '@' && reads_back(label.text)))
        return label;
    for (char *letter = label.text; *letter; letter++)
        if (!is_letter_of_word(*letter))
            *letter = '_';
    const struct label word = label;
    if (!reads_back(word.text))
        TEXT_SET(label.text, "_%s", word.text);
    return label;
}

struct label label_of(const char *const *names, size_t count, size_t position)
{
    struct label label = as_word(names[position]);
    for (size_t other = 0; other < count && *label.text; other++)
        if (other != position && text_equal(as_word(names[other]).text, label.text))
            *label.text = '\0';
    if (!*label.text)
        TEXT_SET(label.text, "@%zu", position);
    return label;
}

bool label_is_spelled_by(const char *label, const struct value *value)
{
    struct value labelled;
    if (value->range.kind == VALUE_REAL && value_parse(value->name, label, &labelled, &(struct error){0}))
        return labelled.range.kind != VALUE_CHOICE && value_real(&labelled) == value->number.real;
    return strcasecmp(value_text(value).text, label) == 0;
}
