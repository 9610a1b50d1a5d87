#pragma once

enum Mistake { NONE, OVERRUN, UNMODELLED_CALL };

// A stage adds 1 to each of BLOCK numbers, and calls the next stage. `mistakes` has an entry for each of the
// two.
typedef void Stage(int *numbers, const Mistake *mistakes);
Stage archived, separable, shared, indirect;
