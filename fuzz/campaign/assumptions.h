// Tries the items that the target has not accepted, on inputs that pass without them. What fails is stored as
// an assumption, and is never a finding.
//
// These runs have processes of their own, so what they leave in a launcher's state reaches no other input.
// They stay on the executor unless it cannot run the target.
#pragma once

#include "campaign/checker.h"

struct assumptions *assumptions_create(struct checker *checker);
void assumptions_destroy(struct assumptions *assumptions);

// Of an input from the queue that has passed the full checks, which took so long.
void assumptions_offer(struct assumptions *assumptions, const struct verdict *verdict, double seconds);
// Makes a trial of each item whose share of the time allows it. False if it made none.
bool assumptions_try(struct assumptions *assumptions);
// Once the jobs have stopped: gives a short campaign the least that any gets, and tells of accepted items
// that nothing in the target suits.
void assumptions_finish(struct assumptions *assumptions);
