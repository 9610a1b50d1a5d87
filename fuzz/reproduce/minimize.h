// Shrinks a failing input while it keeps its signature.
#pragma once

#include "reproduce/confirm.h"

// All zero is the default.
struct minimize_settings {
    double seconds;                       // then it stops with the best so far; 0 is no limit
    const struct confirmation *confirmed; // if the caller has just seen the case fail
    // Told of each failure with another signature that turns up on the way.
    void (*on_other_finding)(void *context, const struct verdict *verdict, const struct platform *platform);
    // Asked between runs; true stops with the best so far.
    bool (*should_stop)(void *context);
    void *context;
};

// Confirms that `file` fails, then replaces its input, finding and platform and sets its original. False if
// it does not fail, and `file` is then unchanged. The finding is the one that `replay` gives, so its
// signature may differ from the file's. Earlier inputs that the failure needs are shrunk too, and the rest
// are dropped. A failure that comes and goes is not shrunk away, and gets its rate.
bool minimize_case(struct verifier *verifier, struct case_file *file,
                   const struct minimize_settings *settings, struct error *error);
