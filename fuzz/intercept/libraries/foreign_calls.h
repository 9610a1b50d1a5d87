// Remembers which libraries have had a call that lanefuzz does not model, as that may have changed their
// objects.
#pragma once

#include <stdbool.h>

// The device need not be locked.
void foreign_calls_note(const char *name);
// `prefix` is "cufft" or "cusparse".
bool foreign_calls_may_have_changed(const char *prefix);
