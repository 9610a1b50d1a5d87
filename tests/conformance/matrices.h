// What the families of matrix instructions share.
#pragma once

#include "conformance/forms.h"

#define BYTES ".{s,u}8.{s,u}8"
#define NIBBLES ".{s,u}4.{s,u}4"
#define FP8 ".{e4m3,e5m2}.{e4m3,e5m2}"
#define SATURATED "{,.satfinite}"

// Fills all of `tiles` with words of one kind.
#define FILL(word)                                                                           \
    "st.shared.v4.b32 [%slot], " word "*4; st.shared.v4.b32 [%slot+2048], " word "*4; "      \
    "st.shared.v4.b32 [%slot+4096], " word "*4; st.shared.v4.b32 [%slot+6144], " word "*4; " \
    "fence.proxy.async; bar.sync 0; "
