// The video instructions.

__global__ void video_forms(unsigned a, unsigned b, unsigned c, int *out)
{
#define FORM(text) asm(text ";" : "=r"(*out++) : "r"(a), "r"(b), "r"(c))
    FORM("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3");
    FORM("vadd4.u32.u32.u32.sat %0, %1, %2, %3");
    FORM("vsub4.s32.s32.s32.sat %0.b20, %1.b0123, %2.b7654, %3");
    FORM("vavrg2.s32.s32.s32 %0, %1, %2, %3");
    FORM("vset4.s32.s32.lt %0, %1, %2, %3");
    FORM("vadd.s32.s32.u32 %0, %1.b3, %2.h0");
    FORM("vmax.u32.u32.u32 %0.b1, %1.h1, %2.b0, %3");
    FORM("vsub.s32.u32.u32.min %0, %1.b0, %2.b1, %3");
    FORM("vshr.s32.s32.u32.wrap %0, %1, %2.b0");
    FORM("vmad.s32.s32.u32 %0, %1.b3, -%2.b0, %3");
    FORM("vmad.u32.u32.u32.po.shr7 %0, %1.b1, %2.b1, %3");
#undef FORM
}

LF_TARGET(video)
{
    static const unsigned expected[] = {0x70 + 0x7e + 0x20 + 0x02 + 0x1000,
                                        0xff80e006,
                                        0x005f10ec,
                                        0xb840f003,
                                        0x00000001,
                                        0x8004 - 16,
                                        0x00007f00,
                                        (unsigned)(2 - 0x80),
                                        0xff07f600,
                                        16 * 4 + 0x1000,
                                        (0x60 * 0x80 + 0x1001) >> 7};
    video_forms<<<1, 1>>>(0xf07f6002, 0x80018004, 0x1000,
                          expect("out", 11, [](int i) { return (int)expected[i]; }));
}
