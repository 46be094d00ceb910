/* The fast path of the metric macros, inline because a call would double its cost. It may change.
 * SPDX-License-Identifier: MIT */
#ifndef DWELL_DETAIL_METRICS_H
#define DWELL_DETAIL_METRICS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The default model calls a function for each access. Only glibc allows this one in a library that is loaded
 * late. */
#ifdef __GLIBC__
#define DWELL_THREAD_LOCAL_ __thread __attribute__((tls_model("initial-exec")))
#else
#define DWELL_THREAD_LOCAL_ __thread
#endif

enum dwell_metric_type {
    DWELL_TYPE_COUNT = 1,
    DWELL_TYPE_THROUGHPUT,
    DWELL_TYPE_QUEUE,
    DWELL_TYPE_USAGE,
    DWELL_TYPE_HISTOGRAM
};

/* Adds up one thread's calls to one row of a metric whose values are alike: steps of one sign or, for
 * throughput and histograms, within a sixteenth of each other and in one bucket. */
struct dwell_cell {
    uint64_t check; /* the site plus the metric gate for which the fast path may use it */
    uint64_t index;
    int64_t min; /* at each poll the recorder takes these two, and leaves an empty range */
    int64_t max;
    uint64_t sum; /* these two only grow */
    uint64_t count;
    uint64_t site;
    uint32_t likeness;
    int32_t next; /* with the same hash */
};

enum { DWELL_TABLE_BITS = 10 };

/* The thread's cells by hash, as offsets from the table in words of 8 bytes. An empty entry is 0, and so
 * leads to the table's own first bytes, which are zeros. */
struct dwell_cell_table {
    uint64_t zeros[2];
    int32_t chains[1 << DWELL_TABLE_BITS];
};

__attribute__((visibility("default"))) extern DWELL_THREAD_LOCAL_ struct dwell_cell_table* dwell_cells;

/* Stands for all three, and is never 0. */
DWELL_API_ uint64_t dwell_site(enum dwell_metric_type type, const char* node, const char* item);
DWELL_API_ void dwell_metric_slowly(uint64_t site, uint64_t index, int64_t value);

DWELL_INLINE_ uint32_t dwell_metric_gate(void)
{
    return __atomic_load_n(__atomic_load_n(&dwell_gate, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
}

DWELL_INLINE_ uint32_t dwell_size_class_(enum dwell_metric_type type, int64_t value)
{
    /* The sign, the exponent and four bits more. */
    const double real = DWELL_CAST_(double, value);
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &real, sizeof bits);
    return type == DWELL_TYPE_THROUGHPUT || type == DWELL_TYPE_HISTOGRAM ? DWELL_CAST_(uint32_t, bits >> 48)
           : type == DWELL_TYPE_COUNT && value < 0                       ? 1U
                                                                         : 0U;
}

DWELL_INLINE_ int32_t* dwell_chain_(struct dwell_cell_table* table, uint64_t site, uint64_t index,
                                    uint32_t size_class)
{
    const uint64_t hash = (site + index) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DWELL_TABLE_BITS);
    return &table->chains[(hash + size_class) % (1U << DWELL_TABLE_BITS)];
}

DWELL_INLINE_ struct dwell_cell* dwell_cell_at_(struct dwell_cell_table* table, int32_t offset)
{
    return DWELL_POINTER_(struct dwell_cell*, DWELL_POINTER_(uint64_t*, table) + offset);
}

/* Only this thread adds to a cell, so plain accesses will do, but a 32-bit CPU must not split them. */
#if UINTPTR_MAX > UINT32_MAX
#define DWELL_READ_(place) (place)
#define DWELL_WRITE_(place, value)                                                                           \
    __extension__({                                                                                          \
        (place) = (value);                                                                                   \
        __asm__("" : "+m"(place));                                                                           \
    })
#else
#define DWELL_READ_(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define DWELL_WRITE_(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#endif

DWELL_INLINE_ void dwell_add_to_cell_(struct dwell_cell* cell, int64_t value)
{
    DWELL_WRITE_(cell->sum, cell->sum + DWELL_CAST_(uint64_t, value));
    DWELL_WRITE_(cell->count, cell->count + 1);
}

/* Says whether the cell took the value; none does for the site 0. A value within what a cell has seen belongs
 * there, and leaves its extremes as they are. Counts and usage keep none. */
DWELL_INLINE_ int dwell_try_cell_(struct dwell_cell* cell, uint32_t gate, enum dwell_metric_type type,
                                  uint64_t site, uint64_t index, int64_t value)
{
    if (__builtin_expect(cell->check != site + gate, 0) || __builtin_expect(cell->index != index, 0))
        return 0;
    if (type != DWELL_TYPE_COUNT && type != DWELL_TYPE_USAGE &&
        (__builtin_expect(value < DWELL_READ_(cell->min), 0) ||
         __builtin_expect(value > DWELL_READ_(cell->max), 0)))
        return 0;
    dwell_add_to_cell_(cell, value);
    return 1;
}

DWELL_INLINE_ struct dwell_cell* dwell_first_cell_(enum dwell_metric_type type, uint64_t site, uint64_t index,
                                                   int64_t value)
{
    struct dwell_cell_table* table = dwell_cells;
    return dwell_cell_at_(table, *dwell_chain_(table, site, index, dwell_size_class_(type, value)));
}

/* `known` remembers the site, or is null where the names may change. */
DWELL_INLINE_ void dwell_metric(uint32_t gate, enum dwell_metric_type type, uint64_t* known, const char* node,
                                const char* item, uint64_t index, int64_t value)
{
    uint64_t site = known ? __atomic_load_n(known, __ATOMIC_RELAXED) : dwell_site(type, node, item);
    if (dwell_try_cell_(dwell_first_cell_(type, site, index, value), gate, type, site, index, value))
        return;
    if (known && site == 0) {
        site = dwell_site(type, node, item);
        __atomic_store_n(known, site, __ATOMIC_RELAXED);
    }
    dwell_metric_slowly(site, index, value);
}

#ifdef __cplusplus
}
#endif

#endif
