// Open addressing with linear probing, at most half full.
#include "executor/table.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdbool.h>
#include <stdlib.h>

struct table_row {
    uint64_t major, minor;
    union entry entry;
    bool used;
};

static struct table_row *find_row(const struct table *table, uint64_t major, uint64_t minor)
{
    for (size_t index = hash_mix(hash_mix(major) + minor);; index++) {
        struct table_row *row = &table->rows[index & (table->capacity - 1)];
        if (!row->used || (row->major == major && row->minor == minor))
            return row;
    }
}

static void grow(struct table *table)
{
    const struct table old = *table;
    table->capacity = MAX(2 * old.capacity, 16);
    table->rows = memory_allocate(table->capacity, sizeof *table->rows);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.rows[i].used)
            *find_row(table, old.rows[i].major, old.rows[i].minor) = old.rows[i];
    free(old.rows);
}

union entry table_get(const struct table *table, uint64_t major, uint64_t minor)
{
    return table->count ? find_row(table, major, minor)->entry : (union entry){0};
}

union entry *table_entry(struct table *table, uint64_t major, uint64_t minor)
{
    if (2 * table->count >= table->capacity)
        grow(table);
    struct table_row *row = find_row(table, major, minor);
    if (!row->used) {
        *row = (struct table_row){.major = major, .minor = minor, .used = true};
        table->count++;
    }
    return &row->entry;
}

void table_remove(struct table *table, uint64_t major, uint64_t minor)
{
    struct table_row *row = table->count ? find_row(table, major, minor) : NULL;
    if (!row || !row->used)
        return;
    *row = (struct table_row){0};
    table->count--;
    // The rows behind the gap may have probed past it.
    for (size_t index = (size_t)(row - table->rows) + 1;; index++) {
        row = &table->rows[index & (table->capacity - 1)];
        const struct table_row moved = *row;
        if (!moved.used)
            return;
        *row = (struct table_row){0};
        *find_row(table, moved.major, moved.minor) = moved;
    }
}

void table_release(struct table *table)
{
    free(table->rows);
    *table = (struct table){0};
}
