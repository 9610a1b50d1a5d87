#include "case/finding.h"

#include "base/random.h"
#include "base/text.h"
#include "case/fields.h"

#include <ctype.h>

const char *const finding_kind_names[KIND_COUNT + 1] = {"pass",
#define X(id, name) name,
                                                        FINDING_KINDS(X)
#undef X
};

const struct field finding_fields[] = {
    {FIELD(finding, kind, "kind", CHOICE), .choices = finding_kind_names, .always = true},
    {FIELD(finding, headline, "headline", TEXT)},
    {FIELD(finding, place.function, "function", TEXT)},
    {FIELD(finding, place.file, "file", TEXT)},
    {FIELD(finding, place.line, "line", NUMBER)},
    {FIELD(finding, place.thread, "thread", TRIPLE), FIELD_FLAG(finding, place.has_thread)},
    {FIELD(finding, place.block, "block", TRIPLE), FIELD_FLAG(finding, place.has_thread)},
    {FIELD(finding, other_role, "other_role", TEXT)},
    {FIELD(finding, other.function, "other_function", TEXT)},
    {FIELD(finding, other.file, "other_file", TEXT)},
    {FIELD(finding, other.line, "other_line", NUMBER)},
    {FIELD(finding, other.thread, "other_thread", TRIPLE), FIELD_FLAG(finding, other.has_thread)},
    {FIELD(finding, other.block, "other_block", TRIPLE), FIELD_FLAG(finding, other.has_thread)},
    {FIELD(finding, buffer, "buffer", TEXT)},
    {FIELD(finding, notes, "notes", TEXT)},
    {FIELD(finding, launch.grid, "launch_grid", TRIPLE), FIELD_FLAG(finding, has_launch)},
    {FIELD(finding, launch.block, "launch_block", TRIPLE), FIELD_FLAG(finding, has_launch)},
    {FIELD(finding, launch.shared_bytes, "launch_shared_bytes", NUMBER)},
    {0},
};

const char *finding_kind_name(enum finding_kind kind)
{
    return finding_kind_names[kind];
}

bool kind_needs_full_checks(enum finding_kind kind)
{
    return kind == KIND_BARRIER_DIVERGENCE || kind == KIND_RACE || kind == KIND_UNINITIALIZED;
}

// The schedule decides which side of a race comes second, so the one further down the source stands for both.
static const struct place *defining_place(const struct finding *finding)
{
    const bool symmetric = finding->kind == KIND_RACE || finding->kind == KIND_BARRIER_DIVERGENCE;
    return symmetric && finding->other.line > finding->place.line ? &finding->other : &finding->place;
}

static const char *subject_of(const struct finding *finding)
{
    const struct place *place = defining_place(finding);
    return (place->line && place->function[0]) || !finding->buffer[0] ? place->function : finding->buffer;
}

uint64_t finding_signature(const struct finding *finding)
{
    const struct place *place = defining_place(finding);
    uint64_t hash = hash_mix(hash_text(finding_kind_name(finding->kind))) + hash_text(subject_of(finding));
    if (place->line)
        hash = hash_mix(hash_mix(hash) + hash_text(basename(place->file))) + place->line;
    hash = hash_mix(hash);
    return hash ? hash : 1;
}

bool findings_match(const struct finding *a, const struct finding *b)
{
    const bool located = a->place.line || a->buffer[0];
    return finding_signature(a) == finding_signature(b) && (located || text_equal(a->headline, b->headline));
}

void finding_add_note(struct finding *finding, const char *note)
{
    const bool open_line = finding->notes[0] && !text_ends_with(finding->notes, "\n");
    TEXT_APPEND(finding->notes, "%s%s", open_line ? "\n" : "", note);
}

struct finding_name finding_name(const struct finding *finding)
{
    char subject[64];
    size_t length = 0;
    for (const char *letter = subject_of(finding); *letter && length < sizeof subject - 1; letter++)
        if (isascii(*letter) && (isalnum(*letter) || *letter == '_'))
            subject[length++] = *letter;
        else if (length > 0 && subject[length - 1] != '_')
            subject[length++] = '_';
    while (length > 0 && subject[length - 1] == '_')
        length--;

    struct finding_name name;
    TEXT_SET(name.text, "%s-%.*s%s%04x", finding_kind_name(finding->kind), (int)length, subject,
             length ? "-" : "", (unsigned)(finding_signature(finding) >> 48));
    return name;
}
