#pragma once

// This thread's next block is noted as allocated by the call that returns to `caller`.
void malloc_announce(const char *caller);
