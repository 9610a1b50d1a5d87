// A beam search over chains of tests. Each test is evaluated once, into a bit for every sample.
#include "reproduce/triage/rule.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { WORDS = RULE_MAX_SAMPLES / 64, BEAM_WIDTH = 32 };

struct bits {
    uint64_t words[WORDS];
};

struct candidate {
    struct rule rule;
    struct bits holds;
    double complexity; // in samples that it must explain to be worth its words
    double cost;
};

struct fitting {
    const struct input *names;
    const struct sample *samples;
    size_t count;
    struct bits fails;
    ARRAY(struct candidate) tests;
};

static double term_of(const struct test *test, const struct sample *sample)
{
    const double first = sample->values[test->first], second = sample->values[test->second];
    return test->operation == '*' ? first * second : test->operation == '+' ? first + second : first;
}

static bool test_holds(const struct test *test, const struct sample *sample)
{
    const double term = term_of(test, sample),
                 other = test->against_value ? sample->values[test->other] : test->constant;
    int exponent;
    switch (test->relation) {
    case RELATION_ABOVE:
        return (term > other) != test->negated;
    case RELATION_EQUAL:
        return (term == other) != test->negated;
    case RELATION_MULTIPLE:
        return (other != 0 && term == other * round(term / other)) != test->negated;
    default:
        return (frexp(term, &exponent) == 0.5) != test->negated;
    }
}

bool rule_holds(const struct rule *rule, const struct sample *sample)
{
    bool holds = true;
    for (const struct test *test = rule->tests; test < rule->tests + rule->count; test++)
        holds = test->is_alternative ? holds || test_holds(test, sample) : holds && test_holds(test, sample);
    return holds;
}

static void add_test(struct fitting *fitting, struct test test)
{
    struct candidate stated = {.rule = {1, {test}}}, negated = stated;
    negated.rule.tests[0].negated = true;
    size_t hits = 0;
    for (size_t i = 0; i < fitting->count; i++) {
        const bool holds = test_holds(&test, &fitting->samples[i]);
        (holds ? &stated : &negated)->holds.words[i / 64] |= (uint64_t)1 << i % 64;
        hits += holds;
    }
    stated.complexity = negated.complexity =
        1.5 + 0.3 * (test.operation != 0) + 0.1 * test.against_value + 0.01 * test.relation;
    if (hits > 0 && hits < fitting->count) {
        ARRAY_PUSH(fitting->tests, stated);
        ARRAY_PUSH(fitting->tests, negated);
    }
}

struct point {
    double term;
    bool fails;
};

static int by_term(const void *a, const void *b)
{
    const double x = ((const struct point *)a)->term, y = ((const struct point *)b)->term;
    return (x > y) - (x < y);
}

// The number in [lo, hi) with the fewest binary digits: limits in kernels tend to be round. If that is hi
// itself, the limit lies just below it.
static double roundest(double lo, double hi)
{
    if (lo <= 0 && hi > 0)
        return 0;
    for (int bit = 62; bit > -20; bit--) {
        const double number = ldexp(ceil(ldexp(lo, -bit)), bit);
        if (number < hi)
            return number;
        if (number == hi && hi - 1 >= lo)
            return hi - 1;
    }
    return lo;
}

// Only the least and the greatest term of the failing samples, and of the passing ones, can bound a region
// exactly. The best single cut is added for failures that come and go.
static void add_thresholds(struct fitting *fitting, struct test test)
{
    struct point points[RULE_MAX_SAMPLES];
    size_t first[2] = {SIZE_MAX, SIZE_MAX}, last[2] = {0}, best = 0;
    for (size_t i = 0; i < fitting->count; i++)
        points[i] = (struct point){term_of(&test, &fitting->samples[i]), fitting->samples[i].fails};
    qsort(points, fitting->count, sizeof *points, by_term);
    for (int i = 0, balance = 0, most = 0; i < (int)fitting->count; i++) {
        first[points[i].fails] = MIN(first[points[i].fails], (size_t)i);
        last[points[i].fails] = (size_t)i;
        balance += points[i].fails ? 1 : -1;
        best = abs(balance) > most ? (size_t)i : best;
        most = MAX(most, abs(balance));
    }
    const size_t cuts[] = {first[0], first[1], last[0], last[1], best};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        size_t below = cuts[i], above = cuts[i]; // the first two cut under their point, the others over it
        while (i < 2 && below < fitting->count && points[below].term == points[cuts[i]].term)
            below--;
        while (i >= 2 && above < fitting->count && points[above].term == points[cuts[i]].term)
            above++;
        if (below >= fitting->count || above >= fitting->count)
            continue;
        test.constant = roundest(points[below].term, points[above].term);
        add_test(fitting, test);
    }
}

static bool is_integer(const struct fitting *fitting, size_t index)
{
    return fitting->names->values[index].range.kind != VALUE_REAL;
}

static void add_tests_of_term(struct fitting *fitting, struct test test)
{
    static const double divisors[] = {2, 3, 4, 5, 8, 16, 32, 64, 128, 256, 512, 1024};
    const bool whole =
        is_integer(fitting, test.first) && is_integer(fitting, test.second) && test.operation != '+';
    add_thresholds(fitting, test);
    test.relation = RELATION_MULTIPLE;
    for (size_t i = 0; whole && i < COUNT_OF(divisors); i++) {
        test.constant = divisors[i];
        add_test(fitting, test);
    }
    test.relation = RELATION_POWER_OF_TWO;
    if (whole)
        add_test(fitting, test);
    test.relation = RELATION_EQUAL;
    test.constant = fitting->samples[0].values[test.first];
    if (!test.operation)
        add_test(fitting, test);
    test.against_value = true;
    for (test.other = 0; test.other < MIN(fitting->names->count, RULE_MAX_VALUES); test.other++)
        for (test.relation = RELATION_ABOVE; test.relation <= RELATION_MULTIPLE; test.relation++)
            if (test.other != test.first && test.other != test.second &&
                (test.relation != RELATION_MULTIPLE || (whole && is_integer(fitting, test.other))))
                add_test(fitting, test);
}

static void add_all_tests(struct fitting *fitting)
{
    const uint8_t count = (uint8_t)MIN(fitting->names->count, RULE_MAX_VALUES);
    for (uint8_t first = 0; first < count; first++) {
        add_tests_of_term(fitting, (struct test){.first = first, .second = first});
        for (uint8_t second = first + 1; second < count; second++) {
            add_tests_of_term(fitting, (struct test){.first = first, .second = second, .operation = '*'});
            add_tests_of_term(fitting, (struct test){.first = first, .second = second, .operation = '+'});
        }
    }
}

static size_t count_bits(const struct bits *a, const struct bits *b, bool b_set)
{
    size_t count = 0;
    for (size_t i = 0; i < WORDS; i++)
        count += (size_t)__builtin_popcountll(a->words[i] & (b_set ? b->words[i] : ~b->words[i]));
    return count;
}

// A beam keeps its members in order of cost, and no two that say the same of every sample.
struct beam {
    size_t count;
    struct candidate members[BEAM_WIDTH + 1];
};

static void offer(struct beam *beam, const struct candidate *candidate, double cost)
{
    if (beam->count == BEAM_WIDTH && cost >= beam->members[BEAM_WIDTH - 1].cost)
        return;
    size_t place = 0;
    while (place < beam->count &&
           memcmp(&beam->members[place].holds, &candidate->holds, sizeof(struct bits)) != 0)
        place++;
    if (place < beam->count && beam->members[place].cost <= cost)
        return;
    beam->count = MIN(beam->count + (place == beam->count), BEAM_WIDTH);
    for (; place > 0 && beam->members[place - 1].cost > cost; place--)
        beam->members[place] = beam->members[place - 1];
    beam->members[place] = *candidate;
    beam->members[place].cost = cost;
}

// "And" can only take false alarms away and "or" only misses, so each has a beam that minds the other error.
enum { FOR_AND, FOR_OR, BEAM_COUNT };

static void rank(const struct fitting *fitting, const struct candidate *candidate, struct beam *beams,
                 struct candidate *best)
{
    const double misses = (double)count_bits(&fitting->fails, &candidate->holds, false);
    const double alarms = (double)count_bits(&candidate->holds, &fitting->fails, false);
    offer(&beams[FOR_AND], candidate, 10 * misses + alarms + candidate->complexity);
    offer(&beams[FOR_OR], candidate, misses + 10 * alarms + candidate->complexity);
    if (misses + alarms + candidate->complexity < best->cost) {
        *best = *candidate;
        best->cost = misses + alarms + candidate->complexity;
    }
}

static struct candidate joined(const struct candidate *chain, const struct candidate *test,
                               bool is_alternative)
{
    struct candidate result = *chain;
    result.rule.tests[result.rule.count] = test->rule.tests[0];
    result.rule.tests[result.rule.count++].is_alternative = is_alternative;
    result.complexity += test->complexity;
    for (size_t i = 0; i < WORDS; i++)
        result.holds.words[i] = is_alternative ? chain->holds.words[i] | test->holds.words[i]
                                               : chain->holds.words[i] & test->holds.words[i];
    return result;
}

static void lengthen(const struct fitting *fitting, struct beam *beams, struct candidate *best)
{
    struct beam longer[BEAM_COUNT] = {0};
    for (size_t kind = 0; kind < BEAM_COUNT; kind++)
        for (size_t i = 0; i < beams[kind].count; i++)
            for (size_t j = 0; j < fitting->tests.count; j++) {
                const struct candidate candidate =
                    joined(&beams[kind].members[i], &fitting->tests.items[j], kind == FOR_OR);
                rank(fitting, &candidate, longer, best);
            }
    memcpy(beams, longer, sizeof longer);
}

struct rule rule_fit(const struct input *names, const struct sample *samples, size_t count)
{
    struct fitting fitting = {.names = names, .samples = samples, .count = count};
    struct candidate best = {0};
    for (size_t i = 0; i < count; i++) {
        fitting.fails.words[i / 64] |= (uint64_t)samples[i].fails << i % 64;
        best.cost += !samples[i].fails;
    }
    if (best.cost == 0)
        return best.rule;
    best.cost = INFINITY;
    add_all_tests(&fitting);
    struct beam beams[BEAM_COUNT] = {0};
    for (size_t i = 0; i < fitting.tests.count; i++)
        rank(&fitting, &fitting.tests.items[i], beams, &best);
    for (size_t length = 2; length <= RULE_MAX_TESTS && best.cost > best.complexity; length++)
        lengthen(&fitting, beams, &best);
    free(fitting.tests.items);
    return best.rule;
}

static void describe_test(struct rule_text *result, const struct test *test, const struct input *names)
{
    static const char *const relations[][2] = {
        [RELATION_ABOVE] = {">", "<="},
        [RELATION_EQUAL] = {"=", "!="},
        [RELATION_MULTIPLE] = {"is a multiple of", "is not a multiple of"},
        [RELATION_POWER_OF_TWO] = {"is a power of two", "is not a power of two"},
    };
    TEXT_APPEND(result->text, "%s", names->values[test->first].name);
    if (test->operation)
        TEXT_APPEND(result->text, " %c %s", test->operation, names->values[test->second].name);
    TEXT_APPEND(result->text, " %s", relations[test->relation][test->negated]);
    if (test->against_value)
        TEXT_APPEND(result->text, " %s", names->values[test->other].name);
    else if (test->relation != RELATION_POWER_OF_TWO)
        TEXT_APPEND(result->text, " %.15g", test->constant);
}

struct rule_text rule_describe(const struct rule *rule, const struct input *names)
{
    const bool mixed = rule->count == 3 && rule->tests[1].is_alternative != rule->tests[2].is_alternative;
    struct rule_text result;
    TEXT_SET(result.text, "%s", mixed ? "(" : "");
    for (size_t i = 0; i < rule->count; i++) {
        if (i > 0)
            TEXT_APPEND(result.text, "%s %s ", mixed && i == 2 ? ")" : "",
                        rule->tests[i].is_alternative ? "or" : "and");
        describe_test(&result, &rule->tests[i], names);
    }
    return result;
}
