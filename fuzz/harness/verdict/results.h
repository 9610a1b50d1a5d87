// Gathers what a finished run left in its buffers, as comparisons.
#pragma once

#include "oracle/compare.h"

// False if the host copy of an input is not what the device was given.
bool results_check_uploads(struct error *error);
// Call this before device_synchronize, and results_gather after it.
void results_request(void);
// Inputs first. Returns how many there are. Their bytes are valid until the buffers are released.
size_t results_gather(struct comparison *comparisons);
// Whether anything in the run could have shown a wrong value, or there were no values to be wrong.
bool results_were_checked(void);
