// The forms of wgmma.
#include "conformance/matrices.h"

// %a and %b describe matrices in the tiles. From the top, the digits of `a` and `b` are the swizzle, the base
// offset doubled, and the stride, the leading offset and the start in units of 16 bytes.
#define DESCRIBE(a, b)                                                               \
    ".reg .b64 %a, %b; mov.u32 %scratch, tiles; bfe.u32 %scratch, %scratch, 4, 14; " \
    "cvt.u64.u32 %a, %scratch; add.u64 %b, %a, " b "; add.u64 %a, %a, " a "; "
#define BEGIN ".reg .pred %no; setp.eq.u32 %no, %thread, 999; wgmma.fence.sync.aligned; "
#define END "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
#define WGMMA(pattern, a, b, operands)                                                                       \
    EXACT("wgmma.mma_async" pattern, FILL("<S") DESCRIBE(a, b) BEGIN "@ " operands " /* " a " " b " */" END, \
          .few_edges = true)
#define DENSE ".sync.aligned."
#define HALVED ".sp.sync.aligned."
#define PLAIN "0x0000000800400000"
#define PLAIN_LATER "0x0000001800080100"
#define SWIZZLE_128 "0x4000004000010000"
#define SWIZZLE_128_LATER "0x4000004000010084"
#define LAYOUTS(a, b)                                                                      \
    WGMMA(DENSE "m64n32k16.f16.f16.f16", a, b, "=T*8, %a, %b, 1, 1, 1, 0, 0"),             \
        WGMMA(DENSE "m64n32k16.f16.f16.f16", a, b, "=T*8, %a, %b, 1, 1, 1, 1, 1"),         \
        WGMMA(HALVED "m64n32k32.f16.f16.f16", a, b, "=T*8, %a, %b, <m, 0, 1, 1, 1, 0, 0"), \
        WGMMA(HALVED "m64n32k32.f16.f16.f16", a, b, "=T*8, %a, %b, <m, 1, 1, 1, 1, 1, 1")

const struct family warpgroup_families[] = {
    // Types
    WGMMA(DENSE "m64n16k16.f32.{f16.f16,bf16.bf16}", PLAIN, PLAIN_LATER, "=T*8, %a, %b, 1, -1, 1, 0, 0"),
    WGMMA(DENSE "m64n24k16.f32.{f16.f16,bf16.bf16}", PLAIN, PLAIN_LATER, "=T*12, <S*4, %b, %no, 1, -1, 1"),
    WGMMA(DENSE "m64n64k16.f16.f16.f16", PLAIN, SWIZZLE_128, "=T*16, <S*4, %b, 1, -1, -1, 1"),
    WGMMA(DENSE "{m64n16k8.f32.tf32.tf32,m64n16k32.f32" FP8 "}", PLAIN, PLAIN_LATER,
          "=T*8, %a, %b, 1, 1, -1"),
    WGMMA(DENSE "{m64n8k8.f32.tf32.tf32,m64n8k32.f32.e4m3.e4m3,m64n16k32.f16" FP8 "}", PLAIN, SWIZZLE_128,
          "=T*4, <S*4, %b, 1, 1, 1"),
    WGMMA(DENSE "m64n16{k32" SATURATED ".s32" BYTES ",k256.s32.b1.b1.and.popc}", SWIZZLE_128,
          SWIZZLE_128_LATER, "=l*8, %a, %b, 1"),
    WGMMA(DENSE "m64n8{k32.s32.u8.s8,k256.s32.b1.b1.and.popc}", PLAIN, PLAIN, "=l*4, <u*4, %b, %no"),
    WGMMA(HALVED "m64n16k32.f32.{f16.f16,bf16.bf16}", PLAIN, PLAIN_LATER,
          "=T*8, <S*4, %b, <m, 1, 1, 1, 1, 0"),
    WGMMA(HALVED "{m64n16k16.f32.tf32.tf32,m64n16k64.f32" FP8 ",m64n32k64.f16.e4m3.e4m3}", PLAIN, PLAIN_LATER,
          "=T*8, %a, %b, <m, 0, 1, 1, 1"),
    WGMMA(HALVED "m64n16k64" SATURATED ".s32.s8.u8", PLAIN, SWIZZLE_128, "=l*8, <u*4, %b, <m, 0, 1"),

    // Descriptors: each swizzle, then with starts within the pattern, then with base offsets
    LAYOUTS(PLAIN, PLAIN_LATER),
    LAYOUTS(SWIZZLE_128, SWIZZLE_128_LATER),
    LAYOUTS("0x8000002000800000", "0x8000004000200100"),
    LAYOUTS("0xc000001000400000", "0xc000002000100100"),
    LAYOUTS("0x4000002000010012", "0x400000400001002a"),
    LAYOUTS("0x800000200080000a", "0x8000004000200112"),
    LAYOUTS("0x4006002000010018", "0x400a004000010028"),
    LAYOUTS("0x8002002000800008", "0x800c004000200030"),
    LAYOUTS("0xc002001000400008", "0xc006002000100118"),
    {0},
};
