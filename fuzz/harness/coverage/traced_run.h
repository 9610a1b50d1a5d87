// Answers a request with `is_traced`.
#pragma once

#include "case/verdict.h"
#include "harness/api/targets.h"

void traced_run(const struct target *target, const struct request *request, struct verdict *verdict);
