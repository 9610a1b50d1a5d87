// A failure as data. Reports, JSON and case files are all rendered from it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Causes come before their effects: of two findings on one input, the earlier kind is the verdict.
#define FINDING_KINDS(X)                        \
    X(OUT_OF_BOUNDS, "out-of-bounds")           \
    X(MISALIGNED, "misaligned")                 \
    X(USE_AFTER_FREE, "use-after-free")         \
    X(BAD_INDEX, "bad-index")                   \
    X(LAUNCH_ERROR, "launch-error")             \
    X(BARRIER_DIVERGENCE, "barrier-divergence") \
    X(RACE, "race")                             \
    X(UNINITIALIZED, "uninitialized")           \
    X(ASSERT, "assert")                         \
    X(HANG, "hang")                             \
    X(DEVICE_FAULT, "device-fault")             \
    X(REFERENCE_FAULT, "reference-fault")       \
    X(INPUT_MODIFIED, "input-modified")         \
    X(UNWRITTEN, "unwritten")                   \
    X(MISMATCH, "mismatch")                     \
    /* The rest are only ever warnings. */      \
    X(IMPRECISE, "imprecise")                   \
    X(FAILED_CALL, "failed-call")               \
    X(UNUSED_VALUE, "unused-value")             \
    X(UNCHECKED, "unchecked")                   \
    X(LEAK, "leak")

enum finding_kind {
    KIND_NONE,
#define X(id, name) KIND_##id,
    FINDING_KINDS(X)
#undef X
        KIND_COUNT
};

// A point in the user's code. Empty text and a line of 0 mean unknown.
struct place {
    char function[128]; // the kernel as the user wrote its name, or the runtime call
    char file[512];
    uint32_t line;
    bool has_thread;
    uint32_t thread[3], block[3];
};

struct geometry {
    uint32_t grid[3], block[3];
    uint32_t shared_bytes;
};

struct finding {
    enum finding_kind kind;
    char headline[256]; // read of 4 bytes, 0 bytes past the end of "samples" (1 float)
    struct place place;
    char other_role[48]; // introduces `other`, as in "the earlier write"; empty if there is none
    struct place other;
    char buffer[48];  // the object concerned, if any
    char notes[1024]; // further lines for the report
    bool has_launch;
    struct geometry launch;
};

// In the headline of the warning that the executor had no real library. A run on a GPU makes up for it.
#define STAND_IN_WORDS " itself was not tested: without a GPU, "

// By kind, and then NULL.
extern const char *const finding_kind_names[KIND_COUNT + 1];
// "pass" for KIND_NONE.
const char *finding_kind_name(enum finding_kind kind);

// Whether a failure of this kind may show only under the executor's full checks.
bool kind_needs_full_checks(enum finding_kind kind);

// Adds a line to the notes.
void finding_add_note(struct finding *finding, const char *note);

// The kind with the kernel and source line or, where there is no line, with the buffer. It is never 0, and
// does not depend on the back end or on the folder that the source was built in.
uint64_t finding_signature(const struct finding *finding);
// The same signature and, where neither a line nor a buffer tells them apart, the same headline.
bool findings_match(const struct finding *a, const struct finding *b);

// A file name without its suffix, as in "out-of-bounds-apply_window-5c1e".
struct finding_name {
    char text[128];
};
struct finding_name finding_name(const struct finding *finding);
