/* OpenAirInterface's time stats, over Dwell's timer. Times are nanoseconds. SPDX-License-Identifier: MIT */
#ifndef DWELL_TIME_MEAS_H
#define DWELL_TIME_MEAS_H

#include <dwell/timer.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DWELL_MEAS_ static __inline__ __attribute__((unused))

typedef long long oai_cputime_t;
typedef struct dwell_distribution time_stats_sorted_list_t;

/* A struct dwell_timer under other names. */
typedef struct __attribute__((may_alias)) time_stats {
    const char* meas_name; /* without one, zones are named after the argument of start_meas */
    const char* dwell_wanted_tag_;
    time_stats_sorted_list_t time_stats_sorted_list;
    oai_cputime_t in;
    oai_cputime_t p_time;
    oai_cputime_t diff;
    oai_cputime_t max;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    int trials; /* finished ones */
    int dwell_more_trials_;
#else
    int dwell_more_trials_;
    int trials;
#endif
    double diff_square;
    double dwell_spread_;
    struct dwell_timer_zone dwell_zone_;
    int meas_flag;
    int dwell_lock_;
} time_stats_t;

typedef char
    dwell_same_layout_[sizeof(time_stats_t) == sizeof(struct dwell_timer) &&
                               offsetof(time_stats_t, diff_square) == offsetof(struct dwell_timer, squares) &&
                               offsetof(time_stats_t, meas_flag) == offsetof(struct dwell_timer, is_running)
                           ? 1
                           : -1];

DWELL_MEAS_ struct dwell_timer* dwell_timer_of(time_stats_t* stats)
{
    return DWELL_POINTER_(struct dwell_timer*, stats);
}

DWELL_MEAS_ const struct dwell_timer* dwell_const_timer_of(const time_stats_t* stats)
{
    return DWELL_POINTER_(const struct dwell_timer*, stats);
}

/* 0 at first. The probe defines it, unless the program does. */
#ifdef DWELL_DISABLE
__attribute__((weak)) int cpu_meas_enabled;
#else
__attribute__((visibility("default"))) extern int cpu_meas_enabled;
#endif

#define TIME_STATS_ADVANCED_MODE 2
#define CPUMEAS_DISABLE 0
#define CPUMEAS_ENABLE 1
#define CPUMEAS_GETSTATE 2

DWELL_MEAS_ int cpumeas(int action)
{
    if (action == CPUMEAS_ENABLE || action == CPUMEAS_DISABLE)
        cpu_meas_enabled = action;
    return cpu_meas_enabled;
}

DWELL_MEAS_ void dwell_start_meas_(time_stats_t* stats, const char* fallback_name, const char* tag)
{
    if (cpu_meas_enabled)
        dwell_timer_start_as(dwell_timer_of(stats), fallback_name, tag);
}

/* The function is for those who take its address. */
DWELL_MEAS_ void start_meas(time_stats_t* stats)
{
    dwell_start_meas_(stats, "timer", DWELL_NULL_);
}
#define start_meas(stats) dwell_start_meas_(stats, #stats, DWELL_NULL_)

DWELL_MEAS_ void stop_meas(time_stats_t* stats)
{
    if (cpu_meas_enabled)
        dwell_timer_stop(dwell_timer_of(stats));
}

DWELL_FUNCTION_(void dwell_reset_meas(time_stats_t* stats), __builtin_memset(stats, 0, sizeof *stats));

DWELL_MEAS_ void reset_meas(time_stats_t* stats)
{
    dwell_reset_meas(stats);
}

DWELL_MEAS_ void merge_meas(time_stats_t* into, const time_stats_t* from)
{
    if (cpu_meas_enabled)
        dwell_timer_merge(dwell_timer_of(into), dwell_const_timer_of(from));
}

DWELL_MEAS_ void copy_meas(time_stats_t* into, const time_stats_t* from)
{
    if (cpu_meas_enabled)
        dwell_timer_copy(dwell_timer_of(into), dwell_const_timer_of(from));
}

DWELL_MEAS_ double get_time_meas_us(const time_stats_t* stats)
{
    return dwell_timer_read(dwell_const_timer_of(stats)).mean / 1e3;
}

DWELL_MEAS_ double get_std_dev(const time_stats_t* stats)
{
    return dwell_timer_read(dwell_const_timer_of(stats)).deviation / 1e3;
}

/* A program that declares these in an enum defines DWELL_NO_SLOT_TYPES. */
#if !defined(NR_DOWNLINK_SLOT) && !defined(DWELL_NO_SLOT_TYPES)
#define NR_DOWNLINK_SLOT (0x01)
#define NR_UPLINK_SLOT (0x02)
#define NR_MIXED_SLOT (0x03)
#endif

/* Each acts only in a slot of the wanted type. With one more argument, the duplex mode, it also acts whenever
 * that equals the program's FDD. */
#define START_MEAS_FULL_SLOT(stats, ...) DWELL_START_IN_SLOT_(stats, #stats, __VA_ARGS__)
#define STOP_MEAS_FULL_SLOT(stats, ...) DWELL_IN_SLOT_(stop_meas(stats), __VA_ARGS__)
#define MERGE_MEAS_FULL_SLOT(into, from, ...) DWELL_IN_SLOT_(merge_meas(into, from), __VA_ARGS__)

#define start_meas_on_dl(stats, slot) START_MEAS_FULL_SLOT(stats, slot, NR_DOWNLINK_SLOT)
#define start_meas_on_ul(stats, slot) START_MEAS_FULL_SLOT(stats, slot, NR_UPLINK_SLOT)
#define stop_meas_on_dl(stats, slot) STOP_MEAS_FULL_SLOT(stats, slot, NR_DOWNLINK_SLOT)
#define stop_meas_on_ul(stats, slot) STOP_MEAS_FULL_SLOT(stats, slot, NR_UPLINK_SLOT)
#define merge_meas_on_dl(into, from, slot) MERGE_MEAS_FULL_SLOT(into, from, slot, NR_DOWNLINK_SLOT)
#define merge_meas_on_ul(into, from, slot) MERGE_MEAS_FULL_SLOT(into, from, slot, NR_UPLINK_SLOT)

#define DWELL_START_IN_SLOT_(stats, name, ...)                                                               \
    DWELL_IN_SLOT_(dwell_start_meas_(stats, name,                                                            \
                                     dwell_wanted_ == NR_DOWNLINK_SLOT ? "DL"                                \
                                     : dwell_wanted_ == NR_UPLINK_SLOT ? "UL"                                \
                                                                       : "mixed"),                           \
                   __VA_ARGS__)
#define DWELL_IN_SLOT_(action, ...)                                                                          \
    DWELL_FOURTH_(__VA_ARGS__, DWELL_WITH_DUPLEX_, DWELL_NO_DUPLEX_, 0)(action, __VA_ARGS__)
#define DWELL_FOURTH_(first, second, third, fourth, ...) fourth
#define DWELL_WITH_DUPLEX_(action, slot, wanted, duplex) DWELL_WHEN_(action, slot, wanted, (duplex) == FDD)
#define DWELL_NO_DUPLEX_(action, slot, wanted) DWELL_WHEN_(action, slot, wanted, 0)
#define DWELL_WHEN_(action, slot, wanted, is_always)                                                         \
    __extension__({                                                                                          \
        const int dwell_wanted_ = DWELL_CAST_(int, wanted);                                                  \
        if (DWELL_CAST_(int, slot) == dwell_wanted_ || (is_always))                                          \
            (action);                                                                                        \
    })

/* The list keeps every duration: its capacity only says how much to allocate at first. */
DWELL_MEAS_ void init_time_stats_sorted_list(time_stats_sorted_list_t* list, size_t capacity)
{
    if (capacity > 0)
        dwell_distribution_enable(list, capacity);
}

DWELL_MEAS_ void init_sorted_list_meas(time_stats_t* stats, size_t capacity)
{
    init_time_stats_sorted_list(&stats->time_stats_sorted_list, capacity);
}

DWELL_MEAS_ void free_sorted_list_meas(time_stats_t* stats)
{
    dwell_distribution_free(&stats->time_stats_sorted_list);
}

DWELL_MEAS_ int is_enabled_time_stats_sorted_list(const time_stats_sorted_list_t* list)
{
    return list->counts != DWELL_NULL_;
}

DWELL_MEAS_ void copy_time_stats_sorted_list(time_stats_sorted_list_t* into,
                                             const time_stats_sorted_list_t* from)
{
    if (into->counts != from->counts)
        dwell_distribution_reset(into);
    dwell_distribution_merge(into, from);
}

#define free_time_stats_sorted_list dwell_distribution_free
#define reset_time_stats_sorted_list dwell_distribution_reset
#define insert_in_time_stats_sorted_list dwell_distribution_add
#define merge_time_stats_sorted_list dwell_distribution_merge

/* By nearest rank, or -1 if the list is off or empty. */
#define DWELL_QUANTILE_(function, fraction)                                                                  \
    DWELL_MEAS_ oai_cputime_t function(const time_stats_sorted_list_t* list)                                 \
    {                                                                                                        \
        return dwell_distribution_quantile(list, fraction);                                                  \
    }
DWELL_QUANTILE_(get_min, 0)
DWELL_QUANTILE_(get_d1, 0.1)
DWELL_QUANTILE_(get_q1, 0.25)
DWELL_QUANTILE_(get_median, 0.5)
DWELL_QUANTILE_(get_q3, 0.75)
DWELL_QUANTILE_(get_d9, 0.9)
DWELL_QUANTILE_(get_p99, 0.99)

#ifdef __cplusplus
}
#endif

#include "time_meas/deadlines.h"
#include "time_meas/reports.h"

#endif
