// Proposes simpler inputs. It runs nothing itself.
#pragma once

#include "reproduce/shrink_gate.h"

// Goes on until the gate has turned down all that it can think of.
void shrink_input(const struct input *best, shrink_gate *accepts, void *context);
