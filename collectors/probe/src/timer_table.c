/* Prints timers. SPDX-License-Identifier: MIT */
#include <dwell/timer.h>

#include <string.h>

static const struct {
    const char* title;
    double fraction;
} quantiles[] = {{"Min us", 0}, {"p50 us", 0.5}, {"p90 us", 0.9}, {"p99 us", 0.99}, {"p99.9 us", 0.999}};
enum { QUANTILE_COUNT = sizeof quantiles / sizeof *quantiles };

static const char* name_of(const struct dwell_timer* timer)
{
    return timer->name != NULL ? timer->name : "(unnamed)";
}

/* From a copy, so that the cells agree while the timer goes on. */
static void print_row(const struct dwell_timer* timer, int width, int has_quantiles, FILE* file)
{
    struct dwell_timer copy = DWELL_TIMER(NULL);
    if (timer->distribution.counts != NULL)
        dwell_distribution_enable(&copy.distribution, 0);
    dwell_timer_copy(&copy, timer);
    const struct dwell_timer_figures figures = dwell_timer_read(&copy);
    const int64_t kept = dwell_distribution_count(&copy.distribution);
    if (figures.count > 0) {
        fprintf(file, "%-*s %10lld %12.3f %12.3f %12.3f %12.3f", width, name_of(timer),
                (long long)figures.count, (double)figures.total / 1e6, figures.mean / 1e3,
                figures.deviation / 1e3, (double)figures.max / 1e3);
        for (int index = 0; has_quantiles && index < QUANTILE_COUNT; ++index) {
            if (kept > 0)
                fprintf(file, " %12.3f",
                        (double)dwell_distribution_quantile(&copy.distribution, quantiles[index].fraction) /
                            1e3);
            else
                fprintf(file, " %12s", "-");
        }
        if (kept > 0 && kept != figures.count)
            fprintf(file, "  (quantiles of %lld measurements)", (long long)kept);
        fputc('\n', file);
    }
    dwell_distribution_free(&copy.distribution);
}

void dwell_timer_print_table(const struct dwell_timer* const* timers, size_t count, FILE* file)
{
    int width = (int)strlen("Timer");
    int has_quantiles = 0;
    for (size_t index = 0; index < count; ++index) {
        const int length = (int)strlen(name_of(timers[index]));
        width = length > width ? length : width;
        has_quantiles |= timers[index]->distribution.counts != NULL;
    }
    fprintf(file, "%-*s %10s %12s %12s %12s %12s", width, "Timer", "Count", "Total ms", "Mean us",
            "Std dev us", "Max us");
    for (int index = 0; has_quantiles && index < QUANTILE_COUNT; ++index)
        fprintf(file, " %12s", quantiles[index].title);
    fputc('\n', file);
    for (size_t index = 0; index < count; ++index)
        print_row(timers[index], width, has_quantiles, file);
}
