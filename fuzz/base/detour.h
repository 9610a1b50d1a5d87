// The assembly of host_detour, for code that is compiled with it. The function that it calls is given the
// return address.
#pragma once

#if defined(__x86_64__)

#define SAVE_ARGUMENTS                                                                            \
    "push %rax; push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9; sub $128, %rsp; " \
    "movups %xmm0, 0(%rsp); movups %xmm1, 16(%rsp); movups %xmm2, 32(%rsp); "                     \
    "movups %xmm3, 48(%rsp); movups %xmm4, 64(%rsp); movups %xmm5, 80(%rsp); "                    \
    "movups %xmm6, 96(%rsp); movups %xmm7, 112(%rsp); "
#define RESTORE_AND_JUMP                                                                   \
    "mov %rax, %r11; "                                                                     \
    "movups 0(%rsp), %xmm0; movups 16(%rsp), %xmm1; movups 32(%rsp), %xmm2; "              \
    "movups 48(%rsp), %xmm3; movups 64(%rsp), %xmm4; movups 80(%rsp), %xmm5; "             \
    "movups 96(%rsp), %xmm6; movups 112(%rsp), %xmm7; "                                    \
    "add $128, %rsp; pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi; pop %rax; " \
    "jmp *%r11"

#define HOST_DETOUR_CALL SAVE_ARGUMENTS "mov 184(%rsp), %rdi; call"

#elif defined(__aarch64__)

#define SAVE_ARGUMENTS                                                    \
    "sub sp, sp, 208; "                                                   \
    "stp x0, x1, [sp, 0]; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]; "   \
    "stp x6, x7, [sp, 48]; stp x8, x30, [sp, 64]; stp q0, q1, [sp, 80]; " \
    "stp q2, q3, [sp, 112]; stp q4, q5, [sp, 144]; stp q6, q7, [sp, 176]; "
#define RESTORE_AND_JUMP                                                    \
    "mov x16, x0; "                                                         \
    "ldp x0, x1, [sp, 0]; ldp x2, x3, [sp, 16]; ldp x4, x5, [sp, 32]; "     \
    "ldp x6, x7, [sp, 48]; ldp x8, x30, [sp, 64]; ldp q0, q1, [sp, 80]; "   \
    "ldp q2, q3, [sp, 112]; ldp q4, q5, [sp, 144]; ldp q6, q7, [sp, 176]; " \
    "add sp, sp, 208; br x16"

#define HOST_DETOUR_CALL SAVE_ARGUMENTS "mov x0, x30; bl"

#endif

#define HOST_DETOUR_JUMP RESTORE_AND_JUMP
