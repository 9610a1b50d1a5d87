// A replayed case as text, as JSON and as JUnit XML.
#pragma once

#include "cli/replay/suite.h"

#include <jansson.h>
#include <stdio.h>

// The report of a case that did not simply pass. With `by_path`, its command may name the file.
void result_print(FILE *stream, const struct result *result, const struct run_options *options, bool by_path);
json_t *result_to_json(const struct result *result);
// Takes over the object, and prints it as one line.
void print_json_line(json_t *object);

// Of the cases that were checked, those that turn CI red.
size_t count_failures(const size_t counts[GRADE_COUNT]);
size_t count_unchecked(const size_t counts[GRADE_COUNT]);
// As in "2 failed as expected".
const char *grade_label(enum grade grade);

// `report` is what result_print gave.
void junit_write_case(FILE *stream, const struct result *result, const char *report);
// Wraps the written cases, of which `counts` has the grades.
bool junit_write_file(const char *path, const char *name, const char *cases, const size_t counts[GRADE_COUNT],
                      double seconds, struct error *error);
