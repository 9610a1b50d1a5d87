// A finding as the report that the user reads.
#pragma once

#include "campaign/summary.h"
#include "case/case_file.h"
#include "cli/options.h"

#include <stdio.h>

// Reports file->finding, with the command that replays it. `case_path` is where the case is stored; without
// one the command lists the values. Without `options` there is no command.
void print_report(FILE *stream, const struct case_file *file, const char *case_path,
                  const struct run_options *options);

void print_warning(FILE *stream, const struct finding *warning);

// The lines of a source file, in one block to be freed; NULL if it cannot be read.
char *source_read(const char *path);
// What the campaign's target relies on, if it has found anything. Without `options`, it gives each case's
// path in place of a command.
void print_assumptions(FILE *stream, const struct summary *summary, const struct run_options *options);
