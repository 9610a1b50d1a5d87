// Answers "why only sometimes?" by repeating a case while one condition at a time is changed.
#pragma once

#include "reproduce/triage/cause.h"

// All zero is the default.
struct triage_settings {
    unsigned runs;  // of each change, at most
    double seconds; // for the whole, roughly
};

// False if the case cannot be checked.
bool triage_case(struct verifier *verifier, const struct case_file *file,
                 const struct triage_settings *settings, struct triage *triage, struct error *error);
