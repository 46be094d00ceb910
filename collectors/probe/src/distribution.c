/* Counts each duration in a hash table, which gives exact quantiles. SPDX-License-Identifier: MIT */
#include "lock.h"

#include <dwell/timer.h>

#include <stdlib.h>
#include <string.h>

struct cell {
    int64_t duration;
    int64_t count; /* 0 in a free cell */
};

struct dwell_counts {
    int lock;
    size_t size; /* a power of two, and at least twice `used` while there is memory */
    size_t used;
    int64_t count;
    struct cell* cells;
};

static struct cell* cell_for(struct cell* cells, size_t size, int64_t duration)
{
    size_t index = (size_t)((uint64_t)duration * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (size - 1);
    while (cells[index].count != 0 && cells[index].duration != duration)
        index = (index + 1) & (size - 1);
    return &cells[index];
}

static int grow(struct dwell_counts* counts, size_t size)
{
    const int saved_errno = errno;
    struct cell* cells = calloc(size, sizeof *cells);
    errno = saved_errno;
    if (cells == NULL)
        return 0;
    for (size_t index = 0; index < counts->size; ++index) {
        if (counts->cells[index].count != 0)
            *cell_for(cells, size, counts->cells[index].duration) = counts->cells[index];
    }
    free(counts->cells);
    counts->cells = cells;
    counts->size = size;
    return 1;
}

/* Without memory the duration is left out, which shows as a count below the timer's. */
static void add(struct dwell_counts* counts, int64_t duration, int64_t times)
{
    struct cell* cell = cell_for(counts->cells, counts->size, duration);
    if (cell->count == 0) {
        if (counts->used >= counts->size / 2 && !grow(counts, counts->size * 2))
            return;
        cell = cell_for(counts->cells, counts->size, duration);
        cell->duration = duration;
        ++counts->used;
    }
    cell->count += times;
    counts->count += times;
}

int dwell_distribution_enable(struct dwell_distribution* distribution, size_t expected)
{
    if (distribution->counts != NULL)
        return 1;
    size_t size = 16;
    while (size / 2 < expected && size < 1U << 22)
        size *= 2;
    struct dwell_counts* counts = calloc(1, sizeof *counts);
    if (counts == NULL || !grow(counts, size)) {
        free(counts);
        return 0;
    }
    distribution->counts = counts;
    return 1;
}

void dwell_distribution_free(struct dwell_distribution* distribution)
{
    if (distribution->counts != NULL)
        free(distribution->counts->cells);
    free(distribution->counts);
    distribution->counts = NULL;
}

void dwell_distribution_reset(struct dwell_distribution* distribution)
{
    struct dwell_counts* counts = distribution->counts;
    if (counts == NULL)
        return;
    lock(&counts->lock);
    if (counts->used > 0)
        memset(counts->cells, 0, counts->size * sizeof *counts->cells);
    counts->used = 0;
    counts->count = 0;
    unlock(&counts->lock);
}

void dwell_distribution_add(struct dwell_distribution* distribution, int64_t duration)
{
    struct dwell_counts* counts = distribution->counts;
    if (counts == NULL)
        return;
    lock(&counts->lock);
    add(counts, duration, 1);
    unlock(&counts->lock);
}

void dwell_distribution_merge(struct dwell_distribution* into, const struct dwell_distribution* from)
{
    const struct dwell_counts* source = from->counts;
    if (into->counts == NULL || source == NULL || into->counts == source)
        return;
    lock_both(&into->counts->lock, &source->lock);
    for (size_t index = 0, left = source->used; left > 0; ++index) {
        if (source->cells[index].count != 0) {
            add(into->counts, source->cells[index].duration, source->cells[index].count);
            --left;
        }
    }
    unlock(&source->lock);
    unlock(&into->counts->lock);
}

int64_t dwell_distribution_count(const struct dwell_distribution* distribution)
{
    if (distribution->counts == NULL)
        return 0;
    lock(&distribution->counts->lock);
    const int64_t count = distribution->counts->count;
    unlock(&distribution->counts->lock);
    return count;
}

static int compare_cells(const void* left, const void* right)
{
    const int64_t one = ((const struct cell*)left)->duration;
    const int64_t other = ((const struct cell*)right)->duration;
    return (one > other) - (one < other);
}

/* In millionths, since 0.07 * 100 is not 7 in floating point. */
static int64_t rank_of(double fraction, int64_t count)
{
    const int64_t million = 1000000;
    const int64_t share = fraction >= 1 ? million : fraction > 0 ? (int64_t)(fraction * 1e6 + 0.5) : 0;
    const int64_t rank = count / million * share + (count % million * share + million - 1) / million;
    return rank > 0 ? rank : 1;
}

/* It sorts a copy, so that the measuring thread need not wait for that. */
int64_t dwell_distribution_quantile(const struct dwell_distribution* distribution, double fraction)
{
    const struct dwell_counts* counts = distribution->counts;
    if (counts == NULL)
        return -1;
    lock(&counts->lock);
    int64_t rank = rank_of(fraction, counts->count);
    struct cell* copy = counts->used > 0 ? malloc(counts->used * sizeof *copy) : NULL;
    size_t size = 0;
    for (size_t index = 0; copy != NULL && size < counts->used; ++index) {
        if (counts->cells[index].count != 0)
            copy[size++] = counts->cells[index];
    }
    unlock(&counts->lock);
    if (copy == NULL)
        return -1;

    qsort(copy, size, sizeof *copy, compare_cells);
    size_t index = 0;
    while ((rank -= copy[index].count) > 0)
        ++index;
    const int64_t duration = copy[index].duration;
    free(copy);
    return duration;
}
