// The instructions of tensor cores, and those that move their matrices.
#pragma once

#include "executor/operands/decoder.h"

instruction_decoder decode_mma, decode_wmma, decode_wgmma, decode_tcgen05, decode_matrix_access,
    decode_movmatrix;
