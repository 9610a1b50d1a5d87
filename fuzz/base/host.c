#include "base/host.h"

#include "base/detour.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

size_t host_page_bytes(void)
{
    return getauxval(AT_PAGESZ);
}

#if defined(__x86_64__)

void host_pause(void)
{
    __builtin_ia32_pause();
}

// expf on the executor comes here, and fesetround would spend most of its time on the x87 unit.
uint32_t host_begin_rounding(int mode)
{
    enum { FLAGS = 0x3f, NO_TRAPS = 0x1f80, MODE_SHIFT = 3 };
    const uint32_t saved = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr((saved & FLAGS) | NO_TRAPS | (uint32_t)mode << MODE_SHIFT);
    return saved;
}

void host_end_rounding(uint32_t saved)
{
    __builtin_ia32_ldmxcsr(saved);
}

static const char *saved_pointer(const void *context, int index)
{
    const char *pointer;
    memcpy((void *)&pointer, &((const ucontext_t *)context)->uc_mcontext.gregs[index], sizeof pointer);
    return pointer;
}

const char *host_interrupted_instruction(const void *context)
{
    return saved_pointer(context, REG_RIP);
}

const char *host_interrupted_stack(const void *context)
{
    return saved_pointer(context, REG_RSP);
}

bool host_fault_was_write(const void *context)
{
    enum { WRITE_BIT = 2 }; // of a page fault's error code
    return ((const ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & WRITE_BIT;
}

// `call callee` becomes `test $constant, %eax`. One byte differs, so another thread sees either whole.
bool host_remove_call(uint8_t *return_address, uintptr_t callee)
{
    enum { CALL = 0xe8, TEST = 0xa9, CALL_BYTES = 5 };
    uint8_t *call = return_address - CALL_BYTES;
    int32_t distance;
    memcpy(&distance, call + 1, sizeof distance);
    if (*call != CALL || (uintptr_t)return_address + distance != callee)
        return true;
    // The page stays writable, as another thread may be about to write to it too.
    if (!host_make_writable(call, 1, true))
        return false;
    *call = TEST;
    return true;
}

const struct host_detour host_detour = {HOST_DETOUR_CALL, HOST_DETOUR_JUMP};

// The detour's record is in %r11.
__asm__(".pushsection .text; take_detour: " SAVE_ARGUMENTS
        "mov 8(%r11), %rdi; call *(%r11); " RESTORE_AND_JUMP "; .popsection");

const size_t host_jump_bytes = 14;

static void emit_jump(uint8_t *at, const void *to)
{
    static const uint8_t jump_through_next[] = {0xff, 0x25, 0, 0, 0, 0};
    memcpy(mempcpy(at, jump_through_next, sizeof jump_through_next), (const void *)&to, sizeof to);
}

static uint8_t *emit_record_address(uint8_t *at, const void *record)
{
    static const uint8_t move_to_r11[] = {0x49, 0xbb};
    return mempcpy(mempcpy(at, move_to_r11, sizeof move_to_r11), (const void *)&record, sizeof record);
}

#elif defined(__aarch64__)

void host_pause(void)
{
    __asm__ volatile("yield");
}

// The flags have a register of their own, and lie in bits that the control register leaves free.
enum { FLAGS = 0xff };

uint32_t host_begin_rounding(int mode)
{
    const uint32_t saved = (__builtin_aarch64_get_fpcr() & ~FLAGS) | (__builtin_aarch64_get_fpsr() & FLAGS);
    __builtin_aarch64_set_fpcr(mode);
    return saved;
}

void host_end_rounding(uint32_t saved)
{
    __builtin_aarch64_set_fpcr(saved & ~FLAGS);
    __builtin_aarch64_set_fpsr(saved & FLAGS);
}

const char *host_interrupted_instruction(const void *context)
{
    return (const char *)((const ucontext_t *)context)->uc_mcontext.pc;
}

const char *host_interrupted_stack(const void *context)
{
    return (const char *)((const ucontext_t *)context)->uc_mcontext.sp;
}

bool host_fault_was_write(const void *context)
{
    (void)context;
    return false;
}

bool host_remove_call(uint8_t *return_address, uintptr_t callee)
{
    (void)return_address, (void)callee;
    return false;
}

const struct host_detour host_detour = {HOST_DETOUR_CALL, HOST_DETOUR_JUMP};

// The detour's record is in x17.
__asm__(".pushsection .text; take_detour: " SAVE_ARGUMENTS "ldp x16, x0, [x17]; blr x16; " RESTORE_AND_JUMP
        "; .popsection");

const size_t host_jump_bytes = 16;

static void emit_jump(uint8_t *at, const void *to)
{
    static const uint32_t load_x16_and_branch[] = {0x58000050, 0xd61f0200};
    memcpy(mempcpy(at, load_x16_and_branch, sizeof load_x16_and_branch), (const void *)&to, sizeof to);
}

static uint8_t *emit_record_address(uint8_t *at, const void *record)
{
    static const uint32_t load_x17_and_skip[] = {0x58000051, 0x14000003};
    return mempcpy(mempcpy(at, load_x17_and_skip, sizeof load_x17_and_skip), (const void *)&record,
                   sizeof record);
}

#else
#error "lanefuzz has not been ported to this processor; base/host.c is the place to begin"
#endif

bool host_make_writable(void *start, size_t bytes, bool is_code)
{
    const size_t before = (uintptr_t)start % host_page_bytes();
    return mprotect((char *)start - before, before + bytes,
                    PROT_READ | PROT_WRITE | (is_code ? PROT_EXEC : 0)) == 0;
}

void host_write_jump(void *function, const void *to)
{
    emit_jump(function, to);
    __builtin___clear_cache(function, (char *)function + host_jump_bytes);
}

void *host_make_detour(struct host_detour_record *record, void *(*choose)(void *context), void *context)
{
    extern __attribute__((visibility("hidden"))) const char take_detour[];
    *record = (struct host_detour_record){.choose = choose, .context = context};
    emit_jump(emit_record_address(record->code, record), take_detour);
    __builtin___clear_cache((char *)record->code, (char *)(record + 1));
    return record->code;
}
