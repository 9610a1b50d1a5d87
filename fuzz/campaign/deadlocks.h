// Rescues a job whose kernel has deadlocked on the GPU. No loop budget ends threads that wait at a barrier.
#pragma once

#include "campaign/placement.h"

// Asks the executor, once, about each input that holds up a job on a GPU.
void deadlocks_examine(struct checker *checker, struct placement *placement);
