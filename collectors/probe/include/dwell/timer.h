/* A timer that keeps its own figures, for C11 and C++. SPDX-License-Identifier: MIT
 *
 *   static struct dwell_timer decode = DWELL_TIMER("decode");
 *   dwell_timer_start(&decode);
 *   dwell_timer_stop(&decode);
 *   dwell_timer_print(&decode, stdout);
 *
 * It needs no recorder. Under one, each measurement is a zone too. All zeros is a valid timer, and any thread
 * may make any call. A timer makes one measurement at a time: give each thread its own, and merge them. Times
 * are nanoseconds. With DWELL_DISABLE nothing is measured. */
#ifndef DWELL_TIMER_H
#define DWELL_TIMER_H

#include "detail/optional.h"

#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How often each duration occurred. It grows with the number of different ones, and so keeps them all. */
struct dwell_distribution {
    struct dwell_counts* counts; /* null while it is off */
};

/* How the probe knows the measurement in progress. */
struct dwell_timer_zone {
    uint64_t id;
    uint64_t start;
    uint32_t name;
    uint32_t tag;
};

struct dwell_timer {
    const char* name;       /* without one, zones are named after the argument of dwell_timer_start */
    const char* wanted_tag; /* see dwell_timer_start_tagged */
    struct dwell_distribution distribution;

    /* Read these through dwell_timer_read. */
    int64_t started;
    int64_t last;
    int64_t total;
    int64_t max;
    int64_t count;
    double squares;
    double spread; /* the sum of squared differences from the mean */
    struct dwell_timer_zone zone;
    int is_running;
    int lock;
};

#define DWELL_TIMER(name) DWELL_GATED_TIMER(name, DWELL_NULL_)
#define DWELL_GATED_TIMER(name, wanted_tag)                                                                  \
    {name, wanted_tag, {DWELL_NULL_}, 0, 0, 0, 0, 0, 0, 0, {0, 0, 0, 0}, 0, 0}

/* Of the finished measurements. With none, all are 0. */
struct dwell_timer_figures {
    int64_t count;
    int64_t total;
    int64_t max;
    int64_t last;
    double mean;
    double deviation; /* of the population */
};

/* Starting a running timer starts its measurement again. */
#define dwell_timer_start(timer) dwell_timer_start_as(timer, #timer, DWELL_NULL_)
/* Starts only if `tag` has the text of the timer's wanted tag, or that is null. The zone gets the tag. */
#define dwell_timer_start_tagged(timer, tag) dwell_timer_start_as(timer, #timer, tag)
DWELL_FUNCTION_(void dwell_timer_start_as(struct dwell_timer* timer, const char* fallback_name,
                                          const char* tag),
                return);
/* Returns the duration, or -1 if the timer was not running. */
DWELL_FUNCTION_(int64_t dwell_timer_stop(struct dwell_timer* timer), return -1);
/* Adds a duration that was measured elsewhere. It makes no zone. */
DWELL_FUNCTION_(void dwell_timer_add(struct dwell_timer* timer, int64_t duration), return);

/* Forgets the figures, and a measurement in progress. */
DWELL_FUNCTION_(void dwell_timer_reset(struct dwell_timer* timer), return);
DWELL_FUNCTION_(void dwell_timer_merge(struct dwell_timer* into, const struct dwell_timer* from), return);
DWELL_FUNCTION_(void dwell_timer_copy(struct dwell_timer* into, const struct dwell_timer* from), return);
/* Merges, and empties `from` in the same step, so that a reporting thread loses no measurement. */
DWELL_FUNCTION_(void dwell_timer_take(struct dwell_timer* into, struct dwell_timer* from), return);

DWELL_FUNCTION_(struct dwell_timer_figures dwell_timer_read(const struct dwell_timer* timer),
                struct dwell_timer_figures none = {0, 0, 0, 0, 0, 0};
                return none);

/* A table with a row for each timer that has measured something. */
DWELL_FUNCTION_(void dwell_timer_print_table(const struct dwell_timer* const* timers, size_t count,
                                             FILE* file),
                return);
DWELL_INLINE_ void dwell_timer_print(const struct dwell_timer* timer, FILE* file)
{
    dwell_timer_print_table(&timer, 1, file);
}

/* Nothing is allocated until it has more than `expected` different durations. Returns 0 without memory. */
DWELL_FUNCTION_(int dwell_distribution_enable(struct dwell_distribution* distribution, size_t expected),
                return 1);
/* No other thread may be using it. */
DWELL_FUNCTION_(void dwell_distribution_free(struct dwell_distribution* distribution), return);
DWELL_FUNCTION_(void dwell_distribution_reset(struct dwell_distribution* distribution), return);
DWELL_FUNCTION_(void dwell_distribution_add(struct dwell_distribution* distribution, int64_t duration),
                return);
DWELL_FUNCTION_(void dwell_distribution_merge(struct dwell_distribution* into,
                                              const struct dwell_distribution* from),
                return);
DWELL_FUNCTION_(int64_t dwell_distribution_count(const struct dwell_distribution* distribution), return 0);
/* Exact, by nearest rank: 0 gives the least and 1 the greatest. Returns -1 if it is off or empty. */
DWELL_FUNCTION_(int64_t dwell_distribution_quantile(const struct dwell_distribution* distribution,
                                                    double fraction),
                return -1);

#ifdef __cplusplus
}

namespace dwell {

/* Owns its distribution. */
class Timer : public dwell_timer {
public:
    explicit Timer(const char* timerName = "timer", const char* wantedTag = nullptr) : dwell_timer()
    {
        name = timerName;
        wanted_tag = wantedTag;
    }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { dwell_distribution_free(&distribution); }

    bool keepDistribution(size_t expected = 2048)
    {
        return dwell_distribution_enable(&distribution, expected) != 0;
    }
    void start(const char* tag = nullptr) { dwell_timer_start_as(this, "timer", tag); }
    int64_t stop() { return dwell_timer_stop(this); }
    void add(int64_t duration) { dwell_timer_add(this, duration); }
    void reset() { dwell_timer_reset(this); }
    void merge(const dwell_timer& other) { dwell_timer_merge(this, &other); }
    void take(dwell_timer& other) { dwell_timer_take(this, &other); }
    dwell_timer_figures read() const { return dwell_timer_read(this); }
    int64_t quantile(double fraction) const { return dwell_distribution_quantile(&distribution, fraction); }
    void print(FILE* file = stdout) const { dwell_timer_print(this, file); }
};

/* Measures the rest of the scope. */
class Timing {
public:
    explicit Timing(dwell_timer& timer, const char* tag = nullptr) : m_timer(timer)
    {
        dwell_timer_start_as(&timer, "timer", tag);
    }
    Timing(const Timing&) = delete;
    Timing& operator=(const Timing&) = delete;
    ~Timing() { dwell_timer_stop(&m_timer); }

private:
    dwell_timer& m_timer;
};

} // namespace dwell
#endif

#endif
