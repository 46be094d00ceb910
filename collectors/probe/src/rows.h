/* A subscription's figures. SPDX-License-Identifier: MIT */
#ifndef DWELL_ROWS_H
#define DWELL_ROWS_H

#include "tally.h"

struct class_count {
    int64_t value;
    uint64_t count;
};

/* A row's calls in one period, or since it began. */
struct totals {
    struct figures figures;
    struct figures minus; /* a count's steps down */
    uint64_t classless;   /* calls in NO_CLASS */
    struct class_count* classes;
    size_t class_count;
    size_t class_room;
    int is_rounded;
};

/* The key's value is 0. */
struct row {
    struct key key;
    int32_t tid;
    char thread_name[DWELL_THREAD_NAME_SIZE];
    struct totals period;
    struct totals cumulation;
};

struct subscribed_node {
    uint32_t name;
    struct watched_node* watched;
    uint32_t lost_before; /* the watched node's, when last looked at */
    uint64_t lost;
    uint64_t since;      /* CLOCK_MONOTONIC: where the cumulative figures start */
    int64_t since_epoch; /* the same in Unix seconds */
    struct map rows;
};

#pragma GCC visibility push(hidden)
/* rows.c */
void dwell_absorb(struct subscribed_node* node, const struct tally* tally, const struct map* threads);
/* Sorts the period's classes, and adds the period to the cumulative figures. */
void dwell_close_period(struct subscribed_node* node);
void dwell_start_period(struct subscribed_node* node);
void dwell_reset_cumulation(struct subscribed_node* node, uint64_t now);
void dwell_free_rows(struct subscribed_node* node);

/* report.c. Between closing a period and starting the next. The caller frees the text, which is null if there
 * is no memory. */
char* dwell_report(const struct subscribed_node* nodes, size_t node_count, uint32_t period_ms, uint64_t start,
                   uint64_t end);
#pragma GCC visibility pop

#endif
