/* Timers: their figures, and their zones. SPDX-License-Identifier: MIT */
#include "lock.h"
#include "writer.h"

#include <dwell/dwell.h>
#include <dwell/timer.h>

/* NTP does not bend this clock. */
static inline int64_t read_raw_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Timers need not nest, so they stay off the stack of zones, and the recorder fits them in. */
static inline void write_timer(struct dwell_slot* slot, const struct dwell_timer_zone* zone, uint64_t end)
{
    const uint32_t depth = (slot->depth < slot->capacity ? slot->depth : slot->capacity) - slot->hidden;
    const struct dwell_extra extra = {zone->id, end};
    write_record(slot,
                 (struct dwell_record){zone->start, tag_of(DWELL_KIND_TIMER, depth, zone->name), zone->tag},
                 &extra, sizeof extra);
}

static void begin_zone(struct dwell_timer_zone* zone, const char* name, const char* tag)
{
    struct dwell_slot* slot = slot_for_event();
    if (slot == NULL)
        return;
    zone->name = dwell_name(name);
    if ((switches_of(zone->name) & DWELL_ZONE_OFF) != 0)
        return;
    zone->tag = tag != NULL ? dwell_name(tag) : 0;
    zone->id = (uint64_t)slot->tid << 32 | ++slot->serial;
    zone->start = now(slot);
    write_timer(slot, zone, DWELL_TIMER_STARTED);
}

static inline void end_zone(struct dwell_timer_zone* zone, int is_cancelled)
{
    struct dwell_slot* slot = zone->id != 0 && DWELL_RECORDING_ ? slot_for_event() : NULL;
    if (slot != NULL)
        write_timer(slot, zone, is_cancelled ? DWELL_TIMER_CANCELLED : now(slot));
    zone->id = 0;
}

void dwell_timer_start_as(struct dwell_timer* timer, const char* fallback_name, const char* tag)
{
    if (timer->wanted_tag != NULL && (tag == NULL || strcmp(tag, timer->wanted_tag) != 0))
        return;
    lock(&timer->lock);
    end_zone(&timer->zone, 1);
    if (DWELL_RECORDING_) {
        const char* fallback = fallback_name != NULL ? fallback_name + (fallback_name[0] == '&') : "timer";
        begin_zone(&timer->zone, timer->name != NULL ? timer->name : fallback, tag);
    }
    timer->is_running = 1;
    timer->started = read_raw_clock();
    unlock(&timer->lock);
}

/* Chan's rule for the spread of two groups together, which cannot go below zero. */
static inline void add_figures(struct dwell_timer* timer, int64_t count, int64_t total, int64_t max,
                               double squares, double spread)
{
    if (timer->count > 0) {
        const double before = (double)timer->count;
        const double step = (double)total / (double)count - (double)timer->total / before;
        spread += timer->spread + step * step * before * (double)count / (before + (double)count);
    }
    timer->spread = spread;
    timer->squares += squares;
    timer->total += total;
    timer->count += count;
    timer->max = max > timer->max ? max : timer->max;
}

static inline void add_duration(struct dwell_timer* timer, int64_t duration)
{
    add_figures(timer, 1, duration, duration, (double)duration * (double)duration, 0);
    timer->last = duration;
    if (timer->distribution.counts != NULL)
        dwell_distribution_add(&timer->distribution, duration);
}

int64_t dwell_timer_stop(struct dwell_timer* timer)
{
    /* A gated timer is stopped far more often than it runs. */
    if (!PEEK(timer->is_running))
        return -1;
    const int64_t end = read_raw_clock();
    int64_t duration = -1;
    lock(&timer->lock);
    if (timer->is_running) {
        end_zone(&timer->zone, 0);
        timer->is_running = 0;
        duration = end > timer->started ? end - timer->started : 0;
        add_duration(timer, duration);
    }
    unlock(&timer->lock);
    return duration;
}

void dwell_timer_add(struct dwell_timer* timer, int64_t duration)
{
    lock(&timer->lock);
    add_duration(timer, duration);
    unlock(&timer->lock);
}

static void clear_figures(struct dwell_timer* timer)
{
    timer->count = timer->total = timer->max = 0;
    timer->squares = timer->spread = 0;
    dwell_distribution_reset(&timer->distribution);
}

void dwell_timer_reset(struct dwell_timer* timer)
{
    lock(&timer->lock);
    end_zone(&timer->zone, 1);
    clear_figures(timer);
    timer->started = timer->last = 0;
    timer->is_running = 0;
    unlock(&timer->lock);
}

/* `emptied` is null, `into` to empty that first, or `from` to empty that afterwards. */
static void merge(struct dwell_timer* into, const struct dwell_timer* from, struct dwell_timer* emptied)
{
    if (into == from)
        return;
    lock_both(&into->lock, &from->lock);
    if (emptied == into)
        clear_figures(into);
    if (from->count > 0)
        add_figures(into, from->count, from->total, from->max, from->squares, from->spread);
    if (from->distribution.counts == NULL && from->count == 1)
        dwell_distribution_add(&into->distribution, from->total);
    dwell_distribution_merge(&into->distribution, &from->distribution);
    if (emptied == from)
        clear_figures(emptied);
    unlock(&from->lock);
    unlock(&into->lock);
}

void dwell_timer_merge(struct dwell_timer* into, const struct dwell_timer* from)
{
    merge(into, from, NULL);
}

void dwell_timer_copy(struct dwell_timer* into, const struct dwell_timer* from)
{
    merge(into, from, into);
}

void dwell_timer_take(struct dwell_timer* into, struct dwell_timer* from)
{
    merge(into, from, from);
}

/* Newton's method, which saves linking libm. */
static double root_of(double number)
{
    if (!(number > 0))
        return 0;
    for (double root = number > 1 ? number : 1;;) {
        const double better = (root + number / root) / 2;
        if (!(better < root))
            return root;
        root = better;
    }
}

struct dwell_timer_figures dwell_timer_read(const struct dwell_timer* timer)
{
    lock(&timer->lock);
    struct dwell_timer_figures figures = {timer->count, timer->total, timer->max, timer->last, 0, 0};
    const double spread = timer->spread;
    unlock(&timer->lock);
    if (figures.count > 0) {
        figures.mean = (double)figures.total / (double)figures.count;
        figures.deviation = root_of(spread / (double)figures.count);
    }
    return figures;
}
