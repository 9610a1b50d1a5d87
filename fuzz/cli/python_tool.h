// Runs lib/lanefuzz/python/tool.py, for the parts of commands that know Python.
#pragma once

#include "cli/build/words.h"

// Returns what it has printed. If it fails, that is the error. `arguments` ends with NULL.
#define PYTHON_TOOL(arena, error, ...) python_tool_run(arena, (const char *[]){__VA_ARGS__, NULL}, error)
char *python_tool_run(struct arena *arena, const char *const *arguments, struct error *error);
