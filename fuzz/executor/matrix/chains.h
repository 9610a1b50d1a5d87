// The products that are chains of ordinary fused multiply-adds: those of doubles, and Volta's mma.m8n8k4.
#pragma once

#include "executor/matrix/common.h"

void decode_chains(struct decoder *decoder, const struct product *product);
