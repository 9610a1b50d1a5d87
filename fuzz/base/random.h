// Seeded random numbers and hashes. Stored cases depend on their exact values.
#pragma once

#include <stdint.h>

// Any seed will do: `struct random random = {seed};`
struct random {
    uint64_t state;
};

// The SplitMix64 finalizer: each input bit reaches every output bit.
static inline uint64_t hash_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

// FNV-1a.
static inline uint64_t hash_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    return hash;
}

// As if so many numbers had been drawn.
static inline void random_skip(struct random *random, uint64_t count)
{
    random->state += count * 0x9e3779b97f4a7c15;
}

static inline uint64_t random_next(struct random *random)
{
    random_skip(random, 1);
    return hash_mix(random->state);
}

// In [0, bound), or any number when `bound` is 0.
static inline uint64_t random_below(struct random *random, uint64_t bound)
{
    const uint64_t bits = random_next(random);
    return bound ? bits % bound : bits;
}

// In [0, 1).
static inline double random_unit(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}
