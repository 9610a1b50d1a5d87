#include "base/stepping.h"

#include "base/host.h"

#include <string.h>
#include <ucontext.h>

#if defined(__x86_64__)

enum { INT3 = 0xcc, TRAP_FLAG = 0x100, LONGEST_CALL_BYTES = 8 };
enum { REX = 0x40, REX_WIDE = 8, REX_REG = 4, REX_INDEX = 2, REX_BASE = 1 };

static greg_t *registers_of(const void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

bool breakpoint_set(struct breakpoint *breakpoint, void *address)
{
    if (!host_make_writable(address, 1, true))
        return false;
    *breakpoint = (struct breakpoint){address, *(uint8_t *)address};
    *breakpoint->address = INT3;
    return true;
}

void breakpoint_clear(struct breakpoint *breakpoint)
{
    if (breakpoint->address && *breakpoint->address == INT3)
        *breakpoint->address = breakpoint->original;
}

bool breakpoint_take(struct breakpoint *breakpoint, void *context)
{
    if (!breakpoint->address || registers_of(context)[REG_EFL] & TRAP_FLAG ||
        host_interrupted_instruction(context) != (const char *)breakpoint->address + 1)
        return false;
    breakpoint_clear(breakpoint);
    registers_of(context)[REG_RIP]--;
    return true;
}

void stepping_set(void *context, bool is_on)
{
    registers_of(context)[REG_EFL] = (registers_of(context)[REG_EFL] & ~TRAP_FLAG) | (is_on ? TRAP_FLAG : 0);
}

void *stepping_return_address(const void *context, const void *previous)
{
    const uint8_t *code = previous;
    code += (*code & 0xf0) == REX || *code == 0x67;
    void *top = NULL;
    if (*code == 0xe8 || (*code == 0xff && (code[1] >> 3 & 7) == 2))
        memcpy((void *)&top, host_interrupted_stack(context), sizeof top);
    return (uintptr_t)top - (uintptr_t)previous <= LONGEST_CALL_BYTES ? top : NULL;
}

// An instruction, read up to `next`.
struct decoding {
    const greg_t *registers;
    const uint8_t *next;
    uint8_t rex;
    uint8_t extension;              // of the opcode, in the ModRM byte's register field
    struct host_operand reg, other; // what that byte names; `other` is read later if it is in memory
    bool is_in_memory, is_relative;
    struct host_arithmetic address; // index * scale + base
    int64_t displacement;
};

static struct host_operand constant(int64_t number)
{
    return (struct host_operand){(uint64_t)number, true};
}

static struct host_operand named(const struct decoding *decoding, unsigned field, uint8_t rex_bit)
{
    static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return (struct host_operand){decoding->registers[order[(field & 7) + (decoding->rex & rex_bit ? 8 : 0)]],
                                 false};
}

// Of 0, 1 or 4 bytes.
static int64_t take_number(struct decoding *decoding, size_t bytes)
{
    int32_t number = 0;
    memcpy(&number, decoding->next, bytes);
    decoding->next += bytes;
    return bytes == 1 ? (int8_t)number : number;
}

// The Intel manual, volume 2, section 2.2.1.
static void take_operands(struct decoding *decoding)
{
    enum { HAS_INDEX = 4, NO_BASE = 5 };
    const uint8_t modrm = *decoding->next++, mode = modrm >> 6;
    decoding->extension = modrm >> 3 & 7;
    decoding->reg = named(decoding, modrm >> 3, REX_REG);
    decoding->other = named(decoding, modrm, REX_BASE);
    decoding->is_in_memory = mode != 3;
    if (!decoding->is_in_memory)
        return;
    const bool has_index_byte = (modrm & 7) == HAS_INDEX;
    const uint8_t base = has_index_byte ? *decoding->next++ : modrm;
    const bool has_base = mode != 0 || (base & 7) != NO_BASE;
    const bool has_index = has_index_byte && ((base >> 3 & 7) != HAS_INDEX || decoding->rex & REX_INDEX);
    decoding->address = (struct host_arithmetic){
        has_index ? named(decoding, base >> 3, REX_INDEX) : constant(0),
        constant(has_index ? 1 << (base >> 6) : 1), has_base ? named(decoding, base, REX_BASE) : constant(0)};
    decoding->is_relative = !has_base && !has_index_byte;
    decoding->displacement = take_number(decoding, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

// Call it once the whole instruction has been taken.
static struct host_operand other_operand(const struct decoding *decoding)
{
    if (!decoding->is_in_memory)
        return decoding->other;
    const struct host_arithmetic *parts = &decoding->address;
    const uint64_t address = parts->left.bits * parts->right.bits + parts->addend.bits +
                             decoding->displacement + (decoding->is_relative ? (uintptr_t)decoding->next : 0);
    uint32_t word;
    memcpy(&word, (const void *)address,
           sizeof word); // NOLINT(performance-no-int-to-ptr): registers hold numbers
    return (struct host_operand){word, false};
}

// Of three parts, the displacement is left out.
static struct host_arithmetic address_arithmetic(const struct decoding *decoding)
{
    struct host_arithmetic parts = decoding->address;
    if (parts.left.is_constant)
        parts = (struct host_arithmetic){parts.addend, constant(1), constant(0)};
    if (parts.addend.is_constant)
        parts.addend = constant(decoding->displacement);
    return parts;
}

static bool decode_with_constant(struct decoding *decoding, uint8_t opcode,
                                 struct host_arithmetic *arithmetic)
{
    enum { ADD = 0, SHIFT_LEFT = 4 };
    const bool is_product = opcode == 0x69 || opcode == 0x6b, is_sum = opcode == 0x81 || opcode == 0x83;
    if (!is_product && decoding->extension != (is_sum ? ADD : SHIFT_LEFT))
        return false;
    const int64_t number = opcode == 0xd1   ? 1
                           : opcode == 0xd3 ? decoding->registers[REG_RCX]
                                            : take_number(decoding, opcode == 0x69 || opcode == 0x81 ? 4 : 1);
    *arithmetic = (struct host_arithmetic){other_operand(decoding),
                                           constant(is_product ? number
                                                    : is_sum   ? 1
                                                               : INT64_C(1) << (number & 31)),
                                           constant(is_sum ? number : 0)};
    return true;
}

bool stepping_decode(const void *context, struct host_arithmetic *arithmetic)
{
    static const uint8_t with_constant[] = {0x69, 0x6b, 0x81, 0x83, 0xc1, 0xd1, 0xd3};
    static const uint8_t with_operands[] = {0x01, 0x03, 0x63, 0x89, 0x8b, 0x8d};
    struct decoding decoding = {.registers = registers_of(context),
                                .next = (const uint8_t *)host_interrupted_instruction(context)};
    decoding.rex = (*decoding.next & 0xf0) == REX ? *decoding.next++ : 0;
    const uint8_t opcode = *decoding.next++;
    const bool is_wide = decoding.rex & REX_WIDE, widens = opcode == 0x63 || opcode == 0x98;
    *arithmetic = (struct host_arithmetic){named(&decoding, 0, 0), constant(1), constant(0)};
    if (is_wide != widens)
        return false;
    if (opcode == 0x05 || opcode == 0x98) { // on eax alone: add, and cdqe
        arithmetic->addend = constant(take_number(&decoding, opcode == 0x05 ? 4 : 0));
        return true;
    }
    const bool is_product = opcode == 0x0f && *decoding.next++ == 0xaf;
    const bool has_constant = memchr(with_constant, opcode, sizeof with_constant);
    if (!is_product && !has_constant && !memchr(with_operands, opcode, sizeof with_operands))
        return false;
    take_operands(&decoding);
    if (has_constant)
        return decode_with_constant(&decoding, opcode, arithmetic);
    if (opcode == 0x8d) // lea
        *arithmetic = address_arithmetic(&decoding);
    else if (is_product)
        *arithmetic = (struct host_arithmetic){decoding.reg, other_operand(&decoding), constant(0)};
    else if (opcode <= 0x03) // add
        *arithmetic = (struct host_arithmetic){other_operand(&decoding), constant(1), decoding.reg};
    else // mov and movsxd
        arithmetic->left = opcode == 0x89          ? decoding.reg
                           : decoding.is_in_memory ? constant(0)
                                                   : decoding.other;
    return true;
}

#else

bool breakpoint_set(struct breakpoint *breakpoint, void *address)
{
    (void)breakpoint, (void)address;
    return false;
}

void breakpoint_clear(struct breakpoint *breakpoint)
{
    (void)breakpoint;
}

bool breakpoint_take(struct breakpoint *breakpoint, void *context)
{
    (void)breakpoint, (void)context;
    return false;
}

void stepping_set(void *context, bool is_on)
{
    (void)context, (void)is_on;
}

void *stepping_return_address(const void *context, const void *previous)
{
    (void)context, (void)previous;
    return NULL;
}

bool stepping_decode(const void *context, struct host_arithmetic *arithmetic)
{
    (void)context, (void)arithmetic;
    return false;
}

#endif
