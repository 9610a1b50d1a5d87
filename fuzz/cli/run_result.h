// What came of one execution of a whole program, over all of its processes.
#pragma once

#include "protocol/program_folder.h"

// All zero is empty.
struct run_result {
    const char *program;  // its name
    int exit_code;        // the program's own, as a shell gives it
    size_t process_count; // of those that used CUDA
    uint64_t launch_count, patched_launch_count, repeated_launch_count, partly_repeated_launch_count;
    struct platform platform;
    ARRAY(struct finding) findings, warnings;
    struct suppressed suppressed;
    struct error error; // why some of it was not checked; empty if all was
};

void run_result_gather(struct run_result *result, const char *folder, const char *program);
// To standard error, as standard output is the program's.
void run_result_print(const struct run_result *result);
void run_result_print_json(const struct run_result *result);
void run_result_release(struct run_result *result);
