// Every form that the executor supports, short of those in matrices.c and of those whose results depend on
// the schedule.
#include "conformance/forms.h"

#define INTEGER ".{s,u}{16,32,64}"
#define WORD ".{s,u}{32,64}"
#define WHOLE ".{s,u}{8,16,32,64}"
#define BITS ".b{16,32,64}"
#define VALUE ".{b16,b32,b64,s16,s32,s64,u16,u32,u64,f32,f64}"
#define ROUND ".{rn,rz,rm,rp}"
#define INTEGRAL ".{rni,rzi,rmi,rpi}"
#define FTZ "{,.ftz}"
#define SAT "{,.sat}"
#define HALF ".f16{,x2}"
#define BFLOAT ".bf16{,x2}"
#define ORDER ".{eq,ne,lt,le,gt,ge}"
#define SIGNED_VIDEO ".s32.{s,u}32.s32"
#define VIDEO "{" SIGNED_VIDEO ",.u32.{s,u}32.u32}"
#define RELATION ".{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}"

#define UNARY "@ >t, <t;"
#define BINARY "@ >t, <t, <t;"
#define TERNARY "@ >t, <t, <t, <t;"
#define CONVERT "@ >t, <s;"
#define CARRY_IN "add.cc.u32 %scratch, <q, -1; "
#define CARRY_OUT " addc.u32 >u, 0, 0;"
#define UPDATE(space, address, statement) \
    "st." space ".b# " address ", <t; " statement " ld." space ".b# >t, " address ";"
#define ATOMIC_GLOBAL UPDATE("global", "[%cell]", "@ >t, [%cell], <t;")
#define ATOMIC_SHARED UPDATE("shared", "[%slot]", "@ >t, [%slot], <t;")
#define INTEGER_UPDATES ".{add.{u32,s32,u64},{inc,dec}.u32,{min,max}.{s,u}{32,64},{and,or,xor}.b{32,64}}"
#define REAL_UPDATES ".add.{f32,noftz.{f16,bf16}{,x2}}"

#define ANY_NAN(pattern, statements) EXACT(pattern, statements, .any_nan = true)
#define WITHIN(pattern, statements, relative_bound, absolute_bound) \
    EXACT(pattern, statements, .relative = relative_bound, .absolute = absolute_bound)

const struct family families[] = {
    // Integers
    EXACT("{add,sub,mul.lo,mul.hi,div,rem,min,max}" INTEGER, BINARY),
    EXACT("{add.sat,sub.sat,min.relu,max.relu}.s32", BINARY),
    EXACT("{{add,min,max}.{s,u}16x2,{min,max}.relu.s16x2}", BINARY),
    EXACT("{{mad.lo,mad.hi,sad}" INTEGER ",mad24.{lo,hi}.{s,u}32,mad{,24}.hi.sat.s32}", TERNARY),
    EXACT("mul24.{lo,hi}.{s,u}32", BINARY),
    EXACT("mul.wide.{s,u}{16,32}", "@ >w, <t, <t;"),
    EXACT("mad.wide.{s,u}{16,32}", "@ >w, <t, <t, <w;"),
    EXACT("{neg,abs}.s{16,32,64}", UNARY),
    EXACT("{dp4a,dp2a.lo,dp2a.hi}.{s,u}32.{s,u}32", "@ >u, <t, <s, <u;"),
    EXACT("{add,sub}.cc" WORD, BINARY CARRY_OUT),
    EXACT("{addc,subc}{,.cc}" WORD, CARRY_IN BINARY CARRY_OUT),
    EXACT("mad.{lo,hi}.cc" WORD, TERNARY CARRY_OUT),
    EXACT("madc.{lo,hi}{,.cc}" WORD, CARRY_IN TERNARY CARRY_OUT),

    // Bits
    EXACT("{mov{.pred," VALUE "},not{.pred," BITS "},cnot" BITS ",brev.b{32,64}}", UNARY),
    EXACT("{and,or,xor}{.pred," BITS "}", BINARY),
    EXACT("mov.b32", "@ >t, {<2, <2};"),
    EXACT("mov.b64", "@ >t, {<u, <u};"),
    EXACT("mov.b64", "@ >t, {<2, <2, <2, <2};"),
    EXACT("mov.b32", "@ {>2, >2}, <t;"),
    EXACT("mov.b64", "@ {>u, >u}, <t;"),
    EXACT("mov.b64", "@ {_, >u}, <t;"),
    EXACT("mov.b64", "@ {>2, >2, >2, >2}, <t;"),
    EXACT("lop3.b32", "@ >t, <t, <t, <t, 0xca;"),
    EXACT("lop3.b32", "@ >t, <t, <t, <t, 0x35;"),
    EXACT("{shl" BITS ",shr{" BITS "," INTEGER "},szext.{clamp,wrap}.{s,u}32}", "@ >t, <t, <n;"),
    EXACT("shf.{l,r}.{clamp,wrap}.b32", "@ >t, <t, <t, <n;"),
    EXACT("bmsk.{clamp,wrap}.b32", "@ >t, <n, <n;"),
    EXACT("bfe" WORD, "@ >t, <t, <i, <i;"),
    EXACT("bfi.b{32,64}", "@ >t, <t, <t, <i, <i;"),
    EXACT("{{popc,clz}.b{32,64},bfind{,.shiftamt}" WORD "}", "@ >u, <t;"),
    EXACT("fns.b32", "and.b32 %scratch, <i, 31; @ >t, <t, %scratch, <o;"),
    EXACT("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", TERNARY),

    // Video
    EXACT("{{vmin,vmax}" VIDEO SAT ",{vadd,vsub,vabsdiff}{" VIDEO "," SIGNED_VIDEO ".sat}}", "@ >u, <u, <u;"),
    EXACT("{vadd,vsub,vabsdiff,vmax}{" VIDEO "{.add,.sat.{add,min,max}}," SIGNED_VIDEO ".{min,max}}",
          "@ >u, <u.b3, <u.h1, <u;"),
    EXACT("{vadd,vsub,vmin}" VIDEO, "@ >u.b1, <u.h0, <u.b2, <u;"),
    EXACT("{vshl,vshr}.{s,u}32.{s,u}32.u32" SAT ".{clamp,wrap}", "@ >u, <u, <n;"),
    EXACT("vmad{" VIDEO "{,.po}," SIGNED_VIDEO "{,.po}{.sat," SAT ".{shr7,shr15}}}", "@ >u, <u.h1, <u, <u;"),
    EXACT("vmad" VIDEO SAT, "@ >u, -<u.b0, <u.h0, <u;"),
    EXACT("vmad{" VIDEO ",.s32.s32.s32.sat}", "@ >u, <u, <u, -<u;"),
    EXACT("vset.{s32.s32,u32.s32}" ORDER, "@ >u, <u.b1, <u.b0;"),
    EXACT("{vadd,vsub,vavrg,vabsdiff,vmin,vmax}{2,4}" VIDEO "{,.sat,.add}", "@ >u, <u, <u, <u;"),
    EXACT("{vsub2" VIDEO ".sat,vset2.s32.u32.lt}", "@ >u.h0, <u.h21, <u.h03, <u;"),
    EXACT("{vadd4" VIDEO ".add,vset4.u32.s32.ge}", "@ >u.b320, <u.b0527, <u.b6611, <u;"),
    EXACT("vset{2,4}.{s32.s32,u32.u32}" ORDER "{,.add}", "@ >u, <u, <u, <u;"),

    // Comparisons
    EXACT("setp{" ORDER INTEGER ",.{lo,ls,hi,hs}.u{16,32,64},.{eq,ne}" BITS "}", "@ >p, <t, <t;"),
    EXACT("setp" RELATION "{" FTZ ".{f32,f16},.f64,.bf16}", "@ >p, <t, <t;"),
    EXACT("setp" RELATION "{" FTZ ".f16x2,.bf16x2,.f32}", "@ >p|>p, <t, <t;"),
    EXACT("setp.lt.{and,or,xor}.{s32,u64,f32,f16}", "@ >p, <t, <t, <p;"),
    EXACT("setp.ge.{and,or,xor}.{s32,f64,f16x2}", "@ >p|>p, <t, <t, !<p;"),
    EXACT("set.{eq,lt}.{u32,s32,f32,f16,bf16}.{s16,u32,s64,f32,f64}", "@ >t, <s, <s;"),
    EXACT("set.{ge,neu}{" FTZ ".{{u32,f32}.f32,{f16,u16,s32}.f16,{f16x2,u32}.f16x2},"
          ".{u16,u32}.bf16,.{bf16x2,s32}.bf16x2}",
          "@ >t, <s, <s;"),
    EXACT("set.gt.{and,or,xor}.{u32.s32,f32.f32,f16x2.f16x2}", "@ >t, <s, <s, <p;"),
    EXACT("selp" VALUE, "@ >t, <t, <t, <p;"),
    EXACT("slct{.{b16,u32,f32,s64}.s32," FTZ ".{u32,f64}.f32}", "@ >t, <t, <t, <s;"),
    EXACT("testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}", "@ >p, <t;"),

    // Floating arithmetic
    EXACT("{add,sub,mul}{{," ROUND "}" FTZ SAT ".f32," FTZ SAT HALF ",.rn" HALF ",{,.rn}" BFLOAT "}", BINARY),
    ANY_NAN("{{add,sub,mul}{," ROUND "},div" ROUND ",min,max}.f64", BINARY),
    EXACT("{fma" ROUND ",mad.rn}" FTZ SAT ".f32", TERNARY),
    ANY_NAN("{fma" ROUND ",mad.rn}.f64", TERNARY),
    EXACT("fma.rn{" FTZ "{,.sat,.relu}" HALF ",{,.relu}" BFLOAT "}", TERNARY),
    EXACT("div" ROUND FTZ ".f32", BINARY),
    EXACT("{rcp,sqrt}" ROUND "{" FTZ ".f32,.f64}", UNARY),
    EXACT("{neg,abs}{" FTZ "{.f32," HALF "}," BFLOAT "}", UNARY),
    ANY_NAN("{neg,abs}.f64", UNARY),
    EXACT("{min,max}{" FTZ "{,.NaN}{,.xorsign.abs}{.f32," HALF "},{,.NaN}{,.xorsign.abs}" BFLOAT "}", BINARY),
    EXACT("copysign.f{32,64}", BINARY),

    // Approximations
    WITHIN("div.{approx,full}" FTZ ".f32", BINARY, 0x1p-22, 0),
    WITHIN("{rcp,sqrt}.approx" FTZ ".f32", UNARY, 0x1p-23, 0),
    WITHIN("rsqrt.approx" FTZ ".f32", UNARY, 0x1.13p-23, 0),
    WITHIN("ex2.approx" FTZ ".f32", UNARY, 0x1p-22, 0),
    WITHIN("lg2.approx" FTZ ".f32", UNARY, 0x1p-22, 0x1p-22),
    WITHIN("{sin,cos}.approx" FTZ ".f32", "@ >t, <a;", 0, 0x1.6ap-21),
    WITHIN("tanh.approx.f32", UNARY, 0x1p-11, 0),
    WITHIN("ex2.approx" HALF, UNARY, 0x1.12p-10, 0),
    WITHIN("ex2.approx.ftz" BFLOAT, UNARY, 0x1p-7, 0),
    WITHIN("tanh.approx" HALF, UNARY, 0, 0x1.02p-11),
    WITHIN("tanh.approx" BFLOAT, UNARY, 0, 0x1p-8),
    // The manual gives these no bound. The first two have 20 bits of fraction.
    WITHIN("{rcp,rsqrt}.approx.ftz.f64", UNARY, 0x1p-19, 0),
    WITHIN("rsqrt.approx.f64", UNARY, 0x1p-51, 0),

    // Conversions
    EXACT("cvt" WHOLE WHOLE, CONVERT),
    EXACT("cvt.sat{.{s,u}8.{s,u}{16,32,64},.{s,u}16.{s,u}{32,64},.{s,u}32.{s,u}64}", CONVERT),
    EXACT("cvt.sat.{u8.s8,s8.u8,u16.s16,s16.u16,u32.s32,s32.u32,u64.s64,s64.u64,u32.s8,u64.s32}", CONVERT),
    EXACT("cvt" ROUND "{.{f16,f32,f64}" WHOLE ",.bf16" INTEGER "}", CONVERT),
    EXACT("cvt.rn.sat.{f16,f32,f64}.s32", CONVERT),
    EXACT("cvt" INTEGRAL "{" WHOLE ".{f16,f32,f64}," INTEGER ".bf16,.ftz" WORD ".f32}", CONVERT),
    EXACT("cvt{," INTEGRAL "}{" FTZ SAT ".f32.f32," SAT ".{f64.f64,f16.f16}}", CONVERT),
    EXACT("cvt" INTEGRAL ".bf16.bf16", CONVERT),
    EXACT("cvt{" FTZ SAT ".{f64.f32,f32.f16}," SAT ".f64.f16," FTZ ".f32.bf16,.f64.bf16}", CONVERT),
    EXACT("cvt" ROUND "{" FTZ SAT ".{f32.f64,f16.f32}," SAT ".f16.f64,.bf16.{f16,f32,f64},.f16.bf16}",
          CONVERT),
    EXACT("cvt.{rn,rz}{.relu,.satfinite,.relu.satfinite}.{f16,bf16}.f32", CONVERT),
    EXACT("cvt.{rn,rz}{,.relu}{,.satfinite}.{f16,bf16}x2.f32", "@ >t, <s, <s;"),
    EXACT("cvt{.rna{,.satfinite},.{rn,rz}{,.relu}}.tf32.f32", CONVERT),
    EXACT("cvt.rn.satfinite{,.relu}.{e4m3,e5m2}x2.f32", "@ >t, <s, <s;"),
    EXACT("cvt.rn{.satfinite{,.relu}.{e4m3,e5m2}x2.f16x2,{,.relu}.f16x2.{e4m3,e5m2}x2}", CONVERT),
    EXACT("cvt.pack.sat.{s,u}16.s32", "@ >u, <s, <s;"),
    EXACT("cvt.pack.sat.{s,u}8.s32.b32", "@ >u, <s, <s, <u;"),

    // Across a warp, and across each half of one
    EXACT("shfl.sync.{up,down,bfly,idx}.b32", "@ >t|>p, <t, <n, <u, -1;"),
    EXACT("shfl.sync.{down,bfly,idx}.b32", "and.b32 %scratch, <i, 15; @ >t, <t, %scratch, 0x101f, %half;"),
    EXACT("vote.sync.{all,any,uni}.pred", "@ >p, <p, -1;"),
    EXACT("vote.sync.{all,any,uni}.pred", "@ >p, !<p, %half;"),
    EXACT("vote.sync.ballot.b32", "@ >t, <p, -1;"),
    EXACT("match.any.sync.b{32,64}", "@ >u, <t, -1;"),
    EXACT("match.all.sync.b32", "@ >u|>p, <q, -1;"),
    EXACT("redux.sync.{{add,min,max}.{s,u}32,{and,or,xor}.b32}", "@ >t, <t, -1;"),
    EXACT("redux.sync.{add,min}.s32", "@ >t, <t, %half;"),

    // Atomics, each thread on a cell of its own
    EXACT("atom.global{" INTEGER_UPDATES "," REAL_UPDATES ",.exch.b{32,64}}", ATOMIC_GLOBAL),
    EXACT("atom.shared{" INTEGER_UPDATES "," REAL_UPDATES ",.exch.b{32,64}}", ATOMIC_SHARED),
    ANY_NAN("atom.global.add.f64", ATOMIC_GLOBAL),
    ANY_NAN("atom.shared.add.f64", ATOMIC_SHARED),
    EXACT("atom.global.cas" BITS, UPDATE("global", "[%cell]", "@ >t, [%cell], <t, <t;")),
    EXACT("red.global{" INTEGER_UPDATES "," REAL_UPDATES "}", UPDATE("global", "[%cell]", "@ [%cell], <t;")),
    {0},
};
