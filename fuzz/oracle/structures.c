// All of them come from a rising sequence, which is made by halving: a hash of the halves' place shares out
// the rise between them. Stored cases rely on every bit of it.
#include "oracle/structures.h"

#include "base/memory.h"
#include "base/random.h"

struct sequence {
    uint64_t key, steepest; // the most that one step may rise
    int skew;
};

// The sequence goes from `low` at the index `first` to `high` at the index `last`.
struct piece {
    uint64_t first, last, low, high;
};

// The part of the numbers that is asked for.
struct window {
    uint64_t first, end;
    uint64_t *to;
};

static uint64_t first_halfs_share(const struct sequence *sequence, struct piece piece, uint64_t middle)
{
    enum { FULL_SKEW = MOST_SKEW / 2 }; // from here on, one half more and more often gets it all
    const __uint128_t rise = piece.high - piece.low;
    const uint64_t bits = hash_mix(hash_mix(sequence->key + piece.first) + piece.last);
    if (sequence->skew - FULL_SKEW > (int)(bits % MOST_SKEW))
        return bits / MOST_SKEW % 2 ? rise : 0;
    const __uint128_t even = rise * (middle - piece.first) / (piece.last - piece.first);
    const __uint128_t any = (rise + 1) * (bits >> 32) >> 32;
    const unsigned weight = MIN(sequence->skew, FULL_SKEW);
    return (even * (FULL_SKEW - weight) + any * weight + FULL_SKEW / 2) / FULL_SKEW;
}

static void halve(const struct sequence *sequence, struct piece piece, struct piece halves[2])
{
    const uint64_t middle = piece.first + (piece.last - piece.first) / 2, rise = piece.high - piece.low;
    const __uint128_t steepest = sequence->steepest;
    const uint64_t most = MIN(steepest * (middle - piece.first), rise);
    const uint64_t least = rise - MIN(steepest * (piece.last - middle), rise);
    const uint64_t share = first_halfs_share(sequence, piece, middle);
    const uint64_t height = piece.low + MIN(MAX(share, least), most);
    halves[0] = (struct piece){piece.first, middle, piece.low, height};
    halves[1] = (struct piece){middle, piece.last, height, piece.high};
}

// But for the piece's last index.
static void fill_piece(const struct sequence *sequence, struct piece piece, const struct window *window)
{
    if (piece.last <= window->first || piece.first >= window->end)
        return;
    if (piece.last - piece.first <= 1 || piece.low == piece.high) {
        for (uint64_t i = MAX(piece.first, window->first); i < MIN(piece.last, window->end); i++)
            window->to[i - window->first] = piece.low;
        return;
    }
    struct piece halves[2];
    halve(sequence, piece, halves);
    fill_piece(sequence, halves[0], window);
    fill_piece(sequence, halves[1], window);
}

// They are the inner points of a sequence, so that neither end of the range has to be among them.
static void fill_indices(const struct structure *indices, uint64_t key, const struct window *window)
{
    const bool are_distinct = indices->kind == STRUCTURE_DISTINCT;
    const struct piece all = {0, indices->count + 1, 0,
                              indices->total - (are_distinct ? indices->count - 1 : 0)};
    fill_piece(&(struct sequence){key, UINT64_MAX, indices->skew}, all,
               &(struct window){window->first + 1, window->end + 1, window->to});
    for (uint64_t i = window->first; are_distinct && i < window->end; i++)
        window->to[i - window->first] += i;
}

// A permutation of the next power of two, which is applied until it leads below `count` again.
static uint64_t permute(uint64_t key, uint64_t index, uint64_t count)
{
    enum { ROUNDS = 3 };
    const int bits = 64 - __builtin_clzll((count - 1) | 1);
    const uint64_t mask = UINT64_MAX >> (64 - bits);
    do {
        for (int round = 0; round < ROUNDS; round++) {
            const uint64_t salt = hash_mix(key + round);
            index = (index * (salt | 1) + (salt >> 32)) & mask;
            index ^= index >> (bits + 1) / 2;
        }
    } while (index >= count);
    return index;
}

static void fill_shuffled(const struct structure *indices, uint64_t key, const struct window *window)
{
    const uint64_t width = UINT64_C(1) << indices->shuffle;
    for (uint64_t i = window->first; i < window->end; i++) {
        const uint64_t start = i & -width;
        const uint64_t place =
            start + permute(hash_mix(key ^ start), i - start, MIN(width, indices->count - start));
        fill_indices(indices, key, &(struct window){place, place + 1, &window->to[i - window->first]});
    }
}

static void fill_columns(const struct structure *matrix, const struct sequence *offsets, struct piece rows,
                         const struct window *window)
{
    const uint64_t first = MAX(rows.low, window->first), end = MIN(rows.high, window->end);
    if (first >= end)
        return;
    if (rows.last - rows.first == 1) {
        const struct structure row = {STRUCTURE_DISTINCT, rows.high - rows.low, matrix->longest - 1,
                                      .skew = matrix->skew};
        fill_indices(
            &row, hash_mix(~offsets->key + rows.first),
            &(struct window){first - rows.low, end - rows.low, window->to + (first - window->first)});
        return;
    }
    struct piece halves[2];
    halve(offsets, rows, halves);
    fill_columns(matrix, offsets, halves[0], window);
    fill_columns(matrix, offsets, halves[1], window);
}

void structure_fill(const struct structure *structure, uint64_t key, uint64_t first, size_t count,
                    uint64_t *to)
{
    const struct window window = {first, first + count, to};
    if (structure->kind == STRUCTURE_SORTED || structure->kind == STRUCTURE_DISTINCT) {
        (structure->shuffle ? fill_shuffled : fill_indices)(structure, key, &window);
        return;
    }
    const struct sequence offsets = {key, structure->longest - structure->shortest, structure->skew};
    const struct piece all = {0, structure->count, 0,
                              structure->total - structure->count * structure->shortest};
    if (structure->kind == STRUCTURE_COLUMNS) {
        fill_columns(structure, &offsets, all, &window);
        return;
    }
    fill_piece(&offsets, all, &window);
    for (uint64_t i = first; i < window.end; i++)
        to[i - first] = i == structure->count ? structure->total : to[i - first] + i * structure->shortest;
}
