#include "intercept/cusparse/stand_in.h"

#include "device/faults.h"
#include "intercept/libraries/packed.h"

#include <cusparse.h>
#include <stdlib.h>

// Of the matrix after its operation.
struct entry {
    size_t row, column;
    size_t index; // among the values
};

typedef ARRAY(struct entry) entry_list;

static bool check_index(struct device *device, const struct library_call *call, double *const values[],
                        size_t operand, size_t at, double least, double most)
{
    const double base = (double)call->options[SPARSE_BASE], index = values[operand][at];
    if (index >= least + base && index <= most + base)
        return true;
    device_refuse_call(device, KIND_OUT_OF_BOUNDS, call->name,
                       "is led astray: its %s holds %.0f at index %zu, and must hold %.0f to %.0f",
                       call->operands[operand].name, index, at, least + base, most + base);
    return false;
}

static void add_entry(entry_list *entries, const struct library_call *call, size_t major, size_t minor,
                      size_t index)
{
    const bool is_transposed = (call->options[SPARSE_FORMAT] == CUSPARSE_FORMAT_CSC) !=
                               (call->options[SPARSE_OPERATION] != CUSPARSE_OPERATION_NON_TRANSPOSE);
    ARRAY_PUSH(*entries, (struct entry){is_transposed ? minor : major, is_transposed ? major : minor, index});
}

// False once the run has its finding.
static bool list_entries(struct device *device, const struct library_call *call, double *const values[],
                         entry_list *entries)
{
    const int64_t format = call->options[SPARSE_FORMAT];
    const double base = (double)call->options[SPARSE_BASE], *major = values[SPARSE_MAJOR];
    const double majors = (double)call->options[format == CUSPARSE_FORMAT_CSC ? SPARSE_COLUMNS : SPARSE_ROWS],
                 minors = (double)call->options[format == CUSPARSE_FORMAT_CSC ? SPARSE_ROWS : SPARSE_COLUMNS];
    const size_t count = PACKED(SPARSE_VALUES).rows;
    for (size_t i = 0; i < PACKED(SPARSE_MAJOR).rows; i++) {
        const bool has_offsets = format != CUSPARSE_FORMAT_COO;
        if (!check_index(device, call, values, SPARSE_MAJOR, i, has_offsets && i ? major[i - 1] - base : 0,
                         has_offsets ? (double)count : majors - 1))
            return false;
        const size_t first = has_offsets ? (size_t)(major[i ? i - 1 : 0] - base) : i,
                     end = has_offsets ? (size_t)(major[i] - base) : i + 1;
        for (size_t k = first; k < end; k++) {
            if (!check_index(device, call, values, SPARSE_MINOR, k, 0, minors - 1))
                return false;
            add_entry(entries, call, has_offsets ? i - 1 : (size_t)(major[i] - base),
                      (size_t)(values[SPARSE_MINOR][k] - base), k);
        }
    }
    return true;
}

static number value_of(const struct library_call *call, double *const values[], const struct entry *entry)
{
    const number value = packed_get(PACKED(SPARSE_VALUES), entry->index);
    return call->options[SPARSE_OPERATION] == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ? conj(value) : value;
}

bool sparse_multiply(struct device *device, const struct library_call *call, double *const values[])
{
    entry_list entries = {0};
    const bool ok = list_entries(device, call, values, &entries);
    const struct packed b = PACKED(SPARSE_B), c = PACKED(SPARSE_C);
    const number alpha = packed_get(PACKED(SPARSE_ALPHA), 0), beta = packed_get(PACKED(SPARSE_BETA), 0);
    for (size_t i = 0; i < c.rows * c.columns; i++)
        packed_set(c, i, times(beta, packed_get(c, i)));
    for (const struct entry *entry = entries.items; ok && entry != entries.items + entries.count; entry++) {
        const number scaled = times(alpha, value_of(call, values, entry));
        for (size_t column = 0; column < c.columns; column++) {
            const number factor = packed_get(b, column * b.rows + entry->column);
            const size_t at = column * c.rows + entry->row;
            packed_set(c, at,
                       packed_get(c, at) +
                           times(scaled, call->options[SPARSE_CONJUGATES_B] ? conj(factor) : factor));
        }
    }
    free(entries.items);
    return ok;
}

static int by_position(const void *a, const void *b)
{
    const struct entry *first = a, *second = b;
    if (first->row != second->row)
        return first->row < second->row ? -1 : 1;
    return (first->column > second->column) - (first->column < second->column);
}

static bool list_in_order(struct device *device, const struct library_call *call, double *const values[],
                          entry_list *entries)
{
    const bool ok = list_entries(device, call, values, entries);
    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, by_position);
    return ok;
}

// It goes down a lower triangle and up an upper one, and passes over the entries of the other.
bool sparse_solve(struct device *device, const struct library_call *call, double *const values[])
{
    entry_list entries = {0};
    const bool ok = list_in_order(device, call, values, &entries);
    const bool is_lower = (call->options[SPARSE_FILL] == CUSPARSE_FILL_MODE_LOWER) ==
                          (call->options[SPARSE_OPERATION] == CUSPARSE_OPERATION_NON_TRANSPOSE);
    const struct packed x = PACKED(SPARSE_B), y = PACKED(SPARSE_C);
    for (size_t step = 0, done = 0; ok && step < y.rows; step++) {
        const size_t row = is_lower ? step : y.rows - 1 - step;
        number rest = times(packed_get(PACKED(SPARSE_ALPHA), 0), packed_get(x, row)), diagonal = 0;
        for (; done < entries.count; done++) {
            const struct entry *entry = &entries.items[is_lower ? done : entries.count - 1 - done];
            if (entry->row != row)
                break;
            if (entry->column == row)
                diagonal = value_of(call, values, entry);
            else if ((entry->column < row) == is_lower)
                rest -= times(value_of(call, values, entry), packed_get(y, entry->column));
        }
        packed_set(y, row,
                   call->options[SPARSE_DIAGONAL] == CUSPARSE_DIAG_TYPE_UNIT ? rest : over(rest, diagonal));
    }
    free(entries.items);
    return ok;
}

// 0 where the matrix has no entry.
static number value_at(const entry_list *entries, struct packed matrix, size_t row, size_t column)
{
    const struct entry *entry =
        bsearch(&(struct entry){row, column, 0}, entries->items, entries->count, sizeof *entry, by_position);
    return entry ? packed_get(matrix, entry->index) : 0;
}

bool sparse_factor(struct device *device, const struct library_call *call, double *const values[])
{
    entry_list entries = {0};
    const bool ok = list_in_order(device, call, values, &entries);
    const struct packed matrix = PACKED(SPARSE_VALUES);
    for (size_t i = 0; ok && i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        if (entry->column >= entry->row)
            continue;
        const number ratio =
            over(packed_get(matrix, entry->index), value_at(&entries, matrix, entry->column, entry->column));
        packed_set(matrix, entry->index, ratio);
        for (const struct entry *next = entry + 1;
             next < entries.items + entries.count && next->row == entry->row; next++)
            packed_set(matrix, next->index,
                       packed_get(matrix, next->index) -
                           times(ratio, value_at(&entries, matrix, entry->column, next->column)));
    }
    free(entries.items);
    return ok;
}
