// Takes each extent by itself to one past every power of two, where types, grids and floats run out. Large
// inputs are too dear for chance to find those few.
#pragma once

#include "case/input.h"

// All zero is the bottom.
struct ladder {
    unsigned rung;
    size_t value;
    bool is_running;
    double seconds[INPUT_MAX_VALUES]; // of each value's latest rung
};

// Changes the input into the next one. False if the campaign cannot afford that yet, or at the top.
bool ladder_climb(struct ladder *ladder, double seconds_so_far, struct input *input);
// Takes the time of each batch's first input.
void ladder_learn(struct ladder *ladder, double seconds);
