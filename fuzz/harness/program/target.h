// The target that stands for a whole program, as protocol/program_command.h describes it. The program's
// processes check themselves, and what they report is taken for this device's run.
#pragma once

#include "base/error.h"

struct shared_memory;

// The whole of main.c's target.
__attribute__((visibility("default"))) void lf_run_program(void);

// Whether this executable has a command behind it.
bool program_target_is_present(void);
// On a GPU, a job runs many inputs in one process of the program.
void program_target_join_campaign(void);
// In place of edge_lines_write.
bool program_target_write_edge_lines(struct shared_memory *shared, struct error *error);
