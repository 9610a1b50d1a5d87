// The matrix instructions of one warp that compute capability 9 has.
#include "conformance/matrices.h"

#define ROUND ".{rn,rz,rm,rp}"
#define ORDER ".{row,col}"

#define ROWS "st.shared.v4.b32 [%slot], <u*4; bar.warp.sync -1; "
#define READ_ROWS " bar.warp.sync -1; ld.shared.v4.b32 >u*4, [%slot];"

#define READ_ALL                                                                        \
    " bar.sync 0; ld.shared.v4.b32 >u*4, [%slot]; ld.shared.v4.b32 >u*4, [%slot+2048];" \
    " ld.shared.v4.b32 >u*4, [%slot+4096]; ld.shared.v4.b32 >u*4, [%slot+6144];"

#define PRODUCT(pattern, operands) EXACT(pattern, "@ " operands ";", .few_edges = true)
#define DOUBLES(pattern, operands) EXACT(pattern, "@ " operands ";", .few_edges = true, .any_nan = true)
#define MMA(pattern, operands) PRODUCT("mma.sync.aligned." pattern, operands)
#define SPARSE(pattern, operands) PRODUCT("mma.sp{,::ordered_metadata}.sync.aligned." pattern, operands)
#define WMMA(pattern, operands) PRODUCT("wmma.mma.sync.aligned" pattern, operands)

// Each warp has a quarter of the tiles.
#define QUARTER                                                                    \
    ".reg .b32 %quarter; and.b32 %scratch, %thread, 96; mov.u32 %quarter, tiles; " \
    "mad.lo.u32 %quarter, %scratch, 64, %quarter; "
#define LOAD(pattern, operands) \
    EXACT("wmma.load." pattern, FILL("<u") QUARTER "@ " operands ";", .few_edges = true)
#define STORE(pattern, operands)                                                                    \
    EXACT("wmma.store.d.sync.aligned" ORDER pattern, FILL("<u") QUARTER "@ " operands ";" READ_ALL, \
          .few_edges = true)
#define A "a.sync.aligned"
#define B "b.sync.aligned"
#define C "c.sync.aligned"
#define SQUARE ".m16n16k16"
#define TALL ".m32n8k16"
#define WIDE ".m8n32k16"
#define ANY_SHAPE ".{m16n16k16,m32n8k16,m8n32k16}"

const struct family matrix_families[] = {
    EXACT("ldmatrix.sync.aligned.m8n8.x1{,.trans}.shared.b16", ROWS "@ >u*1, [%slot];"),
    EXACT("ldmatrix.sync.aligned.m8n8.x2{,.trans}.shared.b16", ROWS "@ >u*2, [%slot];"),
    EXACT("ldmatrix.sync.aligned.m8n8.x4{,.trans}.shared.b16", ROWS "@ >u*4, [%slot];"),
    EXACT("stmatrix.sync.aligned.m8n8.x1{,.trans}.shared.b16", ROWS "@ [%slot], <u*1;" READ_ROWS),
    EXACT("stmatrix.sync.aligned.m8n8.x2{,.trans}.shared.b16", ROWS "@ [%slot], <u*2;" READ_ROWS),
    EXACT("stmatrix.sync.aligned.m8n8.x4{,.trans}.shared.b16", ROWS "@ [%slot], <u*4;" READ_ROWS),
    EXACT("movmatrix.sync.aligned.m8n8.trans.b16", "@ >u, <u;"),

    // mma
    MMA("{m16n8k16.row.col.f32.{f16.f16,bf16.bf16},m16n8k8.row.col.f32.tf32.tf32,m16n8k32.row.col.f32" FP8
        "}.f32",
        ">T*4, <S*4, <R*2, <T*4"),
    MMA("{m16n8k8.row.col.f32.{f16.f16,bf16.bf16},m16n8k4.row.col.f32.tf32.tf32,m16n8k16.row.col.f32" FP8
        "}.f32",
        ">T*4, <S*2, <R*1, <T*4"),
    MMA("{m16n8k16.row.col.f16.f16.f16,m16n8k32.row.col.f16" FP8 "}.f16", ">T*2, <S*4, <R*2, <T*2"),
    MMA("{m16n8k8.row.col.f16.f16.f16,m16n8k16.row.col.f16" FP8 "}.f16", ">T*2, <S*2, <R*1, <T*2"),
    MMA("m8n8k4" ORDER ORDER ".f32.f16.f16.f32", ">T*8, <h*2, <h*2, <T*8"),
    MMA("m8n8k4" ORDER ORDER ".f16.f16.f16.f16", ">T*4, <h*2, <h*2, <T*4"),
    MMA("m8n8k4.row.col.f32.f16.f16.f16", ">T*8, <h*2, <h*2, <h*4"),
    MMA("{m16n8k32.row.col" SATURATED ".s32" BYTES ",m16n8k64.row.col" SATURATED ".s32" NIBBLES "}.s32",
        ">T*4, <u*4, <u*2, <l*4"),
    MMA("{m16n8k16.row.col" SATURATED ".s32.u8.s8,m16n8k32.row.col" SATURATED ".s32.s4.u4}.s32",
        ">T*4, <u*2, <u*1, <l*4"),
    MMA("{m8n8k16.row.col" SATURATED ".s32.s8.u8,m8n8k32.row.col" SATURATED ".s32.u4.s4}.s32",
        ">T*2, <u*1, <u*1, <l*2"),
    MMA("m16n8k256.row.col.s32.b1.b1.s32.{and,xor}.popc", ">T*4, <u*4, <u*2, <l*4"),
    MMA("m16n8k128.row.col.s32.b1.b1.s32.{and,xor}.popc", ">T*4, <u*2, <u*1, <l*4"),
    MMA("m8n8k128.row.col.s32.b1.b1.s32.{and,xor}.popc", ">T*2, <u*1, <u*1, <l*2"),
    DOUBLES("mma.sync.aligned.m8n8k4.row.col{," ROUND "}.f64.f64.f64.f64", ">t*2, <t*1, <t*1, <t*2"),
    DOUBLES("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64", ">t*4, <t*2, <t*1, <t*4"),
    DOUBLES("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64", ">t*4, <t*4, <t*2, <t*4"),
    DOUBLES("mma.sync.aligned.m16n8k16.row.col{,.rz}.f64.f64.f64.f64", ">t*4, <t*8, <t*4, <t*4"),

    // mma with a sparse A
    SPARSE("{m16n8k16.row.col.f32.{f16.f16,bf16.bf16},m16n8k8.row.col.f32.tf32.tf32}.f32",
           ">T*4, <S*2, <R*2, <T*4, <m, 1"),
    SPARSE("m16n8k16.row.col.f16.f16.f16.f16", ">T*2, <S*2, <R*2, <T*2, <m, 2"),
    SPARSE("{m16n8k32.row.col.f32.{f16.f16,bf16.bf16},m16n8k16.row.col.f32.tf32.tf32}.f32",
           ">T*4, <S*4, <R*4, <T*4, <m, 1"),
    SPARSE("m16n8k32.row.col.f16.f16.f16.f16", ">T*2, <S*4, <R*4, <T*2, <m, 0"),
    SPARSE("m16n8k64.row.col.f32.{e4m3.e4m3,e5m2.e4m3}.f32", ">T*4, <S*4, <R*4, <T*4, <m, 0"),
    SPARSE("{m16n8k32.row.col" SATURATED ".s32.s8.u8,m16n8k64.row.col" SATURATED ".s32.u4.s4}.s32",
           ">T*4, <u*2, <u*2, <l*4, <m, 1"),
    SPARSE("{m16n8k64.row.col" SATURATED ".s32.u8.s8,m16n8k128.row.col" SATURATED ".s32.s4.s4}.s32",
           ">T*4, <u*4, <u*4, <l*4, <m, 0"),

    // wmma. The manual leaves open which lane holds which element, but kernels rely on it.
    LOAD("{a,b}.sync.aligned" ORDER ANY_SHAPE ".shared.f16", ">u*8, [%quarter], 32"),
    LOAD("{" A ORDER TALL "," B ORDER WIDE "}.shared.bf16", ">u*8, [%quarter]"),
    LOAD("{{a,b}.sync.aligned" ORDER "{" SQUARE ".shared.bf16,.m16n16k8.shared.tf32},{" A ORDER TALL
         "," B ORDER WIDE "}.shared.s8}",
         ">u*4, [%quarter]"),
    LOAD("{{" A ORDER WIDE "," B ORDER TALL "}.shared.bf16,{a,b}.sync.aligned" ORDER SQUARE ".shared.u8}",
         ">u*2, [%quarter+32]"),
    LOAD("{" A ORDER WIDE "," B ORDER TALL "}.shared.s8", ">u*1, [%quarter]"),
    LOAD("{" A ".row," B ".col}{.m8n8k32.shared.{s,u}4,.m8n8k128.shared.b1}", ">u*1, [%quarter], 256"),
    LOAD("{a,b}.sync.aligned" ORDER ".m8n8k4.shared.f64", ">t*1, [%quarter], 12"),
    LOAD(C ORDER "{" ANY_SHAPE ".shared.{f32,s32},.m16n16k8.shared.f32}", ">u*8, [%quarter]"),
    LOAD(C ORDER ANY_SHAPE ".shared.f16", ">u*4, [%quarter], 32"),
    LOAD(C ORDER ".{m8n8k32,m8n8k128}.shared.s32", ">u*2, [%quarter]"),
    LOAD(C ORDER ".m8n8k4.shared.f64", ">t*2, [%quarter]"),
    STORE("{" ANY_SHAPE ".shared.{f32,s32},.m16n16k8.shared.f32}", "[%quarter], <u*8"),
    STORE(ANY_SHAPE ".shared.f16", "[%quarter], <u*4, 32"),
    STORE(".{m8n8k32,m8n8k128}.shared.s32", "[%quarter], <u*2, 16"),
    STORE(".m8n8k4.shared.f64", "[%quarter], <t*2"),
    WMMA(ORDER ORDER ANY_SHAPE ".f32.f32", ">T*8, <h*8, <h*8, <S*8"),
    WMMA(".row.col" ANY_SHAPE ".f16.f16", ">T*4, <h*8, <h*8, <S*4"),
    WMMA(".row.col" ANY_SHAPE ".f32.f16", ">T*8, <h*8, <h*8, <S*4"),
    WMMA(".row.col" ANY_SHAPE ".f16.f32", ">T*4, <h*8, <h*8, <S*8"),
    WMMA(".{row.col,col.row}{" SQUARE ".f32.bf16.bf16,.m16n16k8.f32.tf32.tf32}.f32",
         ">T*8, <S*4, <S*4, <T*8"),
    WMMA(".{row.col,col.row}" TALL ".f32.bf16.bf16.f32", ">T*8, <S*8, <S*2, <T*8"),
    WMMA(".{row.col,col.row}" WIDE ".f32.bf16.bf16.f32", ">T*8, <S*2, <S*8, <T*8"),
    WMMA(".{row.col,col.row}" SQUARE ".s32.{s8.s8,u8.u8}.s32" SATURATED, ">T*8, <u*2, <u*2, <l*8"),
    WMMA(".{row.col,col.row}" TALL ".s32.s8.s8.s32", ">T*8, <u*4, <u*1, <l*8"),
    WMMA(".{row.col,col.row}" WIDE ".s32.u8.u8.s32", ">T*8, <u*1, <u*4, <l*8"),
    WMMA(".row.col.m8n8k32.s32.{s4.s4,u4.u4}.s32" SATURATED, ">T*2, <u*1, <u*1, <l*2"),
    PRODUCT("wmma.mma.{and,xor}.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", ">T*2, <u*1, <u*1, <l*2"),
    DOUBLES("wmma.mma.sync.aligned.{row.col,col.row}.m8n8k4{,.rm}.f64.f64.f64.f64", ">t*2, <t*1, <t*1, <t*2"),
    {0},
};
