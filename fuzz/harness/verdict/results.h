// Gathers what a finished run left in its buffers, as comparisons.
#pragma once

#include "case/finding.h"
#include "oracle/compare.h"

// False if the host copy of an input is not what the device was given.
bool results_check_uploads(struct error *error);
// Call this before device_synchronize, and results_gather after it.
void results_request(void);
// The device's bounds are those of the allocation that a view lies in. Fills in the kind, buffer and
// headline.
bool results_find_write_before_view(struct finding *finding);
// Inputs first. Returns how many there are. Their bytes are valid until the buffers are released.
size_t results_gather(struct comparison *comparisons);
// Whether results_gather could come before the results have arrived, and they are small.
bool results_can_wait(void);
// Whether anything in the run could have shown a wrong value, or there were no values to be wrong.
bool results_were_checked(void);
