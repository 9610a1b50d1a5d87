// Known findings that the user wants to hear no more of, in the form of ThreadSanitizer's suppression files.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "case/finding.h"

// Holds the lines, so that they reach each process that runs the user's code.
#define SUPPRESSIONS_VARIABLE "LANEFUZZ_SUPPRESSIONS"

enum { MOST_SUPPRESSIONS = 500, SUPPRESSION_BYTES = 256 };

struct suppression {
    char text[SUPPRESSION_BYTES];     // race:legacy_*
    char glob[SUPPRESSION_BYTES + 2]; // its pattern, for fnmatch
    enum finding_kind kind;           // KIND_NONE for any
    uint32_t line;
};

struct suppressions {
    char *path;     // as the user gave it; NULL in a process that has inherited them
    char *contents; // of that file
    ARRAY(struct suppression) list;
};

// For this process, and all that it starts. A NULL path lifts them.
bool suppressions_enforce(const char *path, struct error *error);
// Takes those of the process that has started this one.
void suppressions_inherit(void);
// NULL if there are none.
const struct suppressions *suppressions_in_force(void);

// The first that fits the finding's kind and either of its places; or NULL. `suppressions` may be NULL.
const struct suppression *suppressions_match(const struct suppressions *suppressions,
                                             const struct finding *finding);

// How many findings and warnings each suppression has silenced, by its index. All zero is none.
struct suppressed {
    uint32_t end; // the counts from here on are 0
    uint64_t counts[MOST_SUPPRESSIONS];
};

void suppressed_clear(struct suppressed *suppressed);
void suppressed_count(struct suppressed *suppressed, size_t index, uint64_t count);
// For different executions.
void suppressed_add(struct suppressed *sum, const struct suppressed *more);
// For two runs of one input, which see the same findings.
void suppressed_unite(struct suppressed *united, const struct suppressed *other);
