/* Keeps a subscription's figures, for the period and cumulative. SPDX-License-Identifier: MIT */
#include "rows.h"

#include <stdlib.h>

/* A subscription may last for months, so its memory has bounds. */
enum {
    MOST_ROWS = 16384,      /* of a node, past which new rows are for all threads together */
    MOST_CLASSES = 1 << 20, /* of a row, past which durations are rounded down */
    ROUNDED_BITS = 15,
};

static int reserve_classes(struct totals* totals, size_t more)
{
    if (totals->class_count + more <= totals->class_room)
        return 1;
    const size_t room = (totals->class_count + more) * 3 / 2;
    struct class_count* classes = realloc(totals->classes, room * sizeof *classes);
    if (classes == NULL)
        return 0;
    totals->classes = classes;
    totals->class_room = room;
    return 1;
}

void dwell_absorb(struct subscribed_node* node, const struct tally* tally, const struct map* threads)
{
    const uint64_t type = tally->key.site % 8;
    const int has_classes =
        type == DWELL_TYPE_THROUGHPUT || type == DWELL_TYPE_HISTOGRAM || type == DWELL_TYPE_LATENCY;
    struct key key = {tally->key.site, tally->key.index, tally->key.thread, 0};
    if (node->rows.count >= MOST_ROWS && dwell_map_find(&node->rows, &key) == NULL)
        key.thread = 0;
    struct row* row = dwell_map_add(&node->rows, &key, sizeof *row);
    if (row == NULL || (has_classes && !reserve_classes(&row->period, 1))) {
        node->lost += tally->figures.count;
        return;
    }
    const struct thread_note* note = dwell_map_find(threads, &(struct key){.site = 1, .thread = key.thread});
    if (note != NULL) {
        row->tid = note->tid;
        memcpy(row->thread_name, note->name, sizeof note->name);
    }

    struct totals* period = &row->period;
    const int is_classless = tally->key.value == NO_CLASS && type != DWELL_TYPE_HISTOGRAM;
    if (is_classless)
        period->classless += tally->figures.count;
    else if (has_classes)
        period->classes[period->class_count++] = (struct class_count){tally->key.value, tally->figures.count};
    else if (tally->key.value < 0)
        add_figures(&period->minus, &tally->figures);
    if (!is_classless || type != DWELL_TYPE_LATENCY)
        add_figures(&period->figures, &tally->figures);
}

static int compare_classes(const void* left, const void* right)
{
    const struct class_count *one = left, *other = right;
    return (one->value > other->value) - (one->value < other->value);
}

/* Joins equal neighbours. */
static void compact_classes(struct totals* totals)
{
    size_t kept = 0;
    for (size_t place = 0; place < totals->class_count; ++place) {
        struct class_count class = totals->classes[place];
        if (totals->is_rounded)
            class.value &= (int64_t)~low_bits_of(class.value, ROUNDED_BITS);
        if (kept > 0 && totals->classes[kept - 1].value == class.value)
            totals->classes[kept - 1].count += class.count;
        else
            totals->classes[kept++] = class;
    }
    totals->class_count = kept;
}

/* Both are sorted, so they merge in place from the end. */
static int merge_classes(struct totals* to, const struct totals* more)
{
    if (!reserve_classes(to, more->class_count))
        return 0;
    for (size_t old = to->class_count, fresh = more->class_count; fresh > 0;) {
        struct class_count* place = &to->classes[old + fresh - 1];
        if (old > 0 && to->classes[old - 1].value > more->classes[fresh - 1].value)
            *place = to->classes[--old];
        else
            *place = more->classes[--fresh];
    }
    to->is_rounded |= to->class_count > MOST_CLASSES;
    to->class_count += more->class_count;
    compact_classes(to);
    return 1;
}

static void close_row(struct subscribed_node* node, struct row* row)
{
    struct totals* period = &row->period;
    if (period->class_count > 0) {
        qsort(period->classes, period->class_count, sizeof *period->classes, compare_classes);
        compact_classes(period);
        if (row->key.site % 8 != DWELL_TYPE_THROUGHPUT && !merge_classes(&row->cumulation, period)) {
            node->lost += period->figures.count;
            return;
        }
    }
    add_figures(&row->cumulation.figures, &period->figures);
    add_figures(&row->cumulation.minus, &period->minus);
    row->cumulation.classless += period->classless;
}

void dwell_close_period(struct subscribed_node* node)
{
    const uint32_t lost = PEEK(node->watched->lost);
    node->lost += lost - node->lost_before;
    node->lost_before = lost;
    for (size_t place = 0; place < node->rows.capacity; ++place) {
        struct row* row = map_at(&node->rows, place);
        if (row != NULL)
            close_row(node, row);
    }
}

static void clear_totals(struct subscribed_node* node, int is_cumulation)
{
    for (size_t place = 0; place < node->rows.capacity; ++place) {
        struct row* row = map_at(&node->rows, place);
        if (row == NULL)
            continue;
        struct totals* totals = is_cumulation ? &row->cumulation : &row->period;
        free(totals->classes);
        *totals = (struct totals){0};
    }
}

void dwell_start_period(struct subscribed_node* node)
{
    clear_totals(node, 0);
}

void dwell_reset_cumulation(struct subscribed_node* node, uint64_t now)
{
    clear_totals(node, 1);
    node->since = now;
    node->since_epoch = time(NULL);
}

void dwell_free_rows(struct subscribed_node* node)
{
    clear_totals(node, 0);
    clear_totals(node, 1);
    dwell_map_clear(&node->rows);
}
