// How the user's calls reach us. A target is linked with --wrap=NAME for each function defined through
// WRAPPED, so a call of NAME arrives there, and REAL(NAME) is NVIDIA's.
#pragma once

// The extra step lets the toolkit's own renamings, such as a _v2 suffix, apply first.
#define WRAPPED(name) __attribute__((visibility("default"))) PASTE(__wrap_, name)
#define REAL(name) PASTE(__real_, name)
#define PASTE(prefix, name) prefix##name

#define DECLARE_REAL(name) extern __typeof__(name) REAL(name)
