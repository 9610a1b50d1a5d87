// The macros of the C file that `lanefuzz build` generates for each target.
#pragma once

// Nothing is included, since a CUDA header would declare the foreign functions with their real types.
void *lf_before_foreign_call(const char *name);
void lf_add_ptx(const char *text);
void *dlopen(const char *path, int mode);
void *dlsym(void *library, const char *name);

#define MODULE(text)                                          \
    __attribute__((constructor)) static void add_##text(void) \
    {                                                         \
        lf_add_ptx(text);                                     \
    }

// Defines lf_foreign_NAME, which announces the call and goes on to `address` with the arguments as they were.
#define ANNOUNCED(name, address)                             \
    __attribute__((used)) static void *announce_##name(void) \
    {                                                        \
        void *refusal = lf_before_foreign_call(#name);       \
        return refusal ? refusal : (address);                \
    }                                                        \
    __asm__(".pushsection .text\n"                           \
            ".globl lf_foreign_" #name "\n"                  \
            "lf_foreign_" #name ":\n"                        \
            "    lea announce_" #name "(%rip), %r11\n"       \
            "    jmp call_r11_and_jump_to_its_result\n"      \
            ".popsection");

#define FOREIGN(name) \
    void name(void);  \
    ANNOUNCED(name, (void *)name)

// The driver is loaded on demand, so that the target starts on a machine without one. 2 is RTLD_NOW.
#define FOREIGN_IN_DRIVER(name) ANNOUNCED(name, dlsym(dlopen("libcuda.so.1", 2), #name))

// Keeps every register that can hold an argument in the x86-64 System V convention.
__asm__(".pushsection .text\n"
        "call_r11_and_jump_to_its_result:\n"
        "    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9\n"
        "    push %\\register\n"
        "    .endr\n"
        "    sub $128, %rsp\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movups %xmm\\n, 16 * \\n(%rsp)\n"
        "    .endr\n"
        "    call *%r11\n"
        "    mov %rax, %r11\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movups 16 * \\n(%rsp), %xmm\\n\n"
        "    .endr\n"
        "    add $128, %rsp\n"
        "    .irp register, r9, r8, rcx, rdx, rsi, rdi, rax\n"
        "    pop %\\register\n"
        "    .endr\n"
        "    jmp *%r11\n"
        ".popsection");
