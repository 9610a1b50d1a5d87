// The current run's settings, and the report that the whole layer adds to.
#pragma once

#include "device/device.h"

void report_begin(const struct device_settings *run);
const struct device_settings *run_settings(void);
// The byte that fresh memory holds in this run.
uint8_t run_poison(void);
// Whether the run has its verdict, so that further device work would tell nothing.
bool run_is_decided(void);

// Evaluates `work` with device_is_busy true.
#define WHILE_BUSY(work)              \
    __extension__({                   \
        run_add_busy(1);              \
        __auto_type result_ = (work); \
        run_add_busy(-1);             \
        result_;                      \
    })
void run_add_busy(int change);

// Only the first of a run is kept.
void report_finding(const struct finding *finding);
// A place without a line keeps the call's name, and gains the line that is making the call.
void report_finding_of_call(const struct finding *finding);
void report_out_of_budget(const struct finding *finding);
void report_deadlock(const struct finding *finding);
// Puts the run's finding down to a library's call.
void report_blame(const char *call, const char *note);
// Kept once a signature.
void report_warning(const struct finding *warning);
// A warning that `function` was not fully checked.
__attribute__((format(printf, 2, 3))) void report_unchecked(const char *function, const char *format, ...);
void report_launch(const char *kernel, const struct geometry *geometry);
void report_spent(void);

// These abandon the run.
_Noreturn __attribute__((format(printf, 1, 2))) void report_failure(const char *format, ...);
_Noreturn __attribute__((format(printf, 1, 2))) void report_unsupported(const char *format, ...);
_Noreturn __attribute__((format(printf, 1, 2))) void report_too_large(const char *format, ...);
_Noreturn void run_abandon(void);
