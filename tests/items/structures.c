// Structured data keeps its promise at any size and shape, and any part of it can be made on its own.
#include "oracle/structures.h"
#include "base/memory.h"
#include "base/random.h"
#include "unit.h"

enum { MOST = 700, TURNS = 600 };

// Made whole, and again in pieces.
static void make(const struct structure *structure, uint64_t key, size_t count, struct random *random,
                 uint64_t *to)
{
    uint64_t piece[MOST + 1];
    structure_fill(structure, key, 0, count, to);
    for (size_t first = 0, length; first < count; first += length) {
        length = 1 + random_below(random, count - first);
        structure_fill(structure, key, first, length, piece);
        assert_memory_equal(piece, to + first, length * sizeof *piece);
    }
}

TEST(indices_are_in_range_and_sorted_or_distinct)
{
    struct random random = {1};
    uint64_t numbers[MOST];
    for (int turn = 0; turn < TURNS; turn++) {
        const size_t count = 1 + random_below(&random, turn % 2 ? 8 : MOST / 4);
        const uint64_t spare = turn % 3 ? random_next(&random) >> random_below(&random, 64) : 0;
        const bool are_distinct = random_below(&random, 2);
        const struct structure indices = {are_distinct ? STRUCTURE_DISTINCT : STRUCTURE_SORTED, count,
                                          are_distinct ? MIN(spare, UINT64_MAX - count) + count - 1 : spare,
                                          .skew = turn % (MOST_SKEW + 1),
                                          .shuffle = are_distinct ? (int)random_below(&random, 10) : 0};
        make(&indices, turn, count, &random, numbers);
        for (size_t i = 0; i < count; i++) {
            assert_true(numbers[i] <= indices.total);
            for (size_t j = 0; j < i; j++) {
                assert_true(!are_distinct || numbers[j] != numbers[i]);
                assert_true(j >> indices.shuffle == i >> indices.shuffle || numbers[j] <= numbers[i]);
            }
        }
    }
}

TEST(every_permutation_of_four_turns_up)
{
    bool seen[256] = {0};
    size_t kinds = 0;
    for (uint64_t key = 0; key < 2000; key++) {
        uint64_t order[4];
        structure_fill(&(struct structure){STRUCTURE_DISTINCT, 4, 3, .shuffle = MOST_SHUFFLE}, hash_mix(key),
                       0, 4, order);
        bool *flag = &seen[order[0] << 6 | order[1] << 4 | order[2] << 2 | order[3]];
        kinds += !*flag;
        *flag = true;
    }
    assert_int_equal(kinds, 24);
}

TEST(segments_add_up_and_rows_have_rising_columns)
{
    struct random random = {2};
    uint64_t offsets[MOST + 1], columns[MOST];
    for (int turn = 0; turn < TURNS; turn++) {
        const uint64_t rows = random_below(&random, 26), shortest = turn % 2 ? random_below(&random, 4) : 0;
        const uint64_t longest = shortest + random_below(&random, 24);
        const uint64_t total = rows * shortest + random_below(&random, rows * (longest - shortest) + 1);
        struct structure matrix = {STRUCTURE_OFFSETS, rows,    total,
                                   shortest,          longest, .skew = turn % (MOST_SKEW + 1)};
        make(&matrix, turn, rows + 1, &random, offsets);
        assert_int_equal(offsets[0], 0);
        assert_int_equal(offsets[rows], total);
        for (size_t row = 0; row < rows; row++)
            assert_in_range(offsets[row + 1] - offsets[row], shortest, longest);
        if (shortest)
            continue;
        matrix.kind = STRUCTURE_COLUMNS;
        make(&matrix, turn, total, &random, columns);
        for (size_t row = 0; row < rows; row++)
            for (size_t i = offsets[row]; i < offsets[row + 1]; i++)
                assert_true(columns[i] < longest && (i == offsets[row] || columns[i] > columns[i - 1]));
    }
}

TEST(stored_cases_keep_their_numbers)
{
    uint64_t hash = 0, numbers[100];
    for (enum structure_kind kind = STRUCTURE_SORTED; kind <= STRUCTURE_COLUMNS; kind++)
        for (int skew = 0; skew <= MOST_SKEW; skew++) {
            structure_fill(
                &(struct structure){kind, 100, 500, 0, 40, skew, kind == STRUCTURE_DISTINCT ? skew : 0}, 7, 0,
                COUNT_OF(numbers), numbers);
            for (size_t i = 0; i < COUNT_OF(numbers); i++)
                hash = hash_mix(hash + numbers[i]);
        }
    assert_int_equal(hash, 0x897dbe2fcac97892);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indices_are_in_range_and_sorted_or_distinct),
        cmocka_unit_test(every_permutation_of_four_turns_up),
        cmocka_unit_test(segments_add_up_and_rows_have_rising_columns),
        cmocka_unit_test(stored_cases_keep_their_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
