/* The print functions. Include time_meas.h instead. SPDX-License-Identifier: MIT */
#ifndef DWELL_TIME_MEAS_REPORTS_H
#define DWELL_TIME_MEAS_REPORTS_H

#include <stdarg.h>

/* A file, or else a buffer, which always ends in 0. */
struct dwell_output_ {
    FILE* file;
    char* buffer;
    size_t size;
    size_t used;
};

__attribute__((format(printf, 2, 3))) DWELL_MEAS_ void dwell_write_(struct dwell_output_* output,
                                                                    const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (output->file) {
        vfprintf(output->file, format, arguments);
    } else if (output->used < output->size) {
        const size_t room = output->size - output->used;
        const int length = vsnprintf(output->buffer + output->used, room, format, arguments);
        output->used += length < 0                           ? 0
                        : DWELL_CAST_(size_t, length) < room ? DWELL_CAST_(size_t, length)
                                                             : room - 1;
    }
    va_end(arguments);
}

DWELL_MEAS_ double dwell_us_(oai_cputime_t time)
{
    return DWELL_CAST_(double, time) / 1e3;
}

DWELL_MEAS_ const char* dwell_label_(const time_stats_t* stats, const char* name)
{
    return name ? name : stats->meas_name ? stats->meas_name : "(unnamed)";
}

DWELL_MEAS_ void dwell_write_share_(struct dwell_output_* output, double part, double whole)
{
    if (whole > 0)
        dwell_write_(output, " %11.2f %%;", 100 * part / whole);
    else
        dwell_write_(output, " %13s;", "-");
}

DWELL_MEAS_ void dwell_write_coverage_(struct dwell_output_* output, const time_stats_t* stats, int64_t count)
{
    const long long kept = dwell_distribution_count(&stats->time_stats_sorted_list);
    if (kept > 0 && kept < count)
        dwell_write_(output, " (quantiles of %lld trials)", kept);
}

DWELL_MEAS_ void dwell_write_header_(struct dwell_output_* output, int is_relative)
{
    if (is_relative)
        dwell_write_(output, "%25s; %15s; %13s; %15s; %13s; %12s;", "Name", "Total", "Of total", "Mean",
                     "Of frame", "Num Trials");
    else
        dwell_write_(output, "%25s; %15s; %15s; %15s; %12s;", "Name", "Mean", "Max", "Std", "Num Trials");
    if (!is_relative && cpu_meas_enabled == TIME_STATS_ADVANCED_MODE)
        dwell_write_(output, " %15s; %15s; %15s; %15s; %15s; %15s;", "min", "d1", "q1", "median", "q3", "d9");
    dwell_write_(output, "\n");
}

DWELL_MEAS_ void dwell_write_row_(struct dwell_output_* output, const time_stats_t* stats, const char* name,
                                  const time_stats_t* total, const time_stats_t* per_frame)
{
    static const double fractions[] = {0, 0.1, 0.25, 0.5, 0.75, 0.9};
    const struct dwell_timer_figures figures = dwell_timer_read(dwell_const_timer_of(stats));
    const long long count = figures.count;
    if (count == 0)
        return;
    dwell_write_(output, "%25s;", dwell_label_(stats, name));
    if (total && per_frame) {
        dwell_write_(output, " %12.3f ms;", dwell_us_(figures.total) / 1e3);
        dwell_write_share_(output, dwell_us_(figures.total),
                           dwell_us_(dwell_timer_read(dwell_const_timer_of(total)).total));
        dwell_write_(output, " %12.3f us;", figures.mean / 1e3);
        dwell_write_share_(output, figures.mean / 1e3, get_time_meas_us(per_frame));
        dwell_write_(output, " %12lld;\n", count);
        return;
    }
    dwell_write_(output, " %12.3f us; %12.3f us; %12.3f us; %12lld;", figures.mean / 1e3,
                 dwell_us_(figures.max), figures.deviation / 1e3, count);
    if (cpu_meas_enabled == TIME_STATS_ADVANCED_MODE) {
        for (size_t index = 0; index < sizeof fractions / sizeof *fractions; ++index) {
            const int64_t time =
                dwell_distribution_quantile(&stats->time_stats_sorted_list, fractions[index]);
            if (time >= 0)
                dwell_write_(output, " %12.3f us;", dwell_us_(time));
            else
                dwell_write_(output, " %15s;", "-");
        }
        dwell_write_coverage_(output, stats, count);
    }
    dwell_write_(output, "\n");
}

/* A row on standard error, if the timer has trials. With both references it gives its share of each. */
DWELL_MEAS_ void print_meas(const time_stats_t* stats, const char* name, const time_stats_t* total,
                            const time_stats_t* per_frame)
{
    struct dwell_output_ output = {stderr, DWELL_NULL_, 0, 0};
    dwell_write_row_(&output, stats, name, total, per_frame);
}

/* These two return how many characters they stored. */
DWELL_MEAS_ size_t print_meas_log(const time_stats_t* stats, const char* name, const time_stats_t* total,
                                  const time_stats_t* per_frame, char* buffer, size_t size)
{
    struct dwell_output_ output = {DWELL_NULL_, buffer, size, 0};
    dwell_write_(&output, "%s", "");
    dwell_write_row_(&output, stats, name, total, per_frame);
    return output.used;
}

DWELL_MEAS_ size_t print_meas_log_header(const time_stats_t* total, const time_stats_t* per_frame,
                                         char* buffer, size_t size, ...)
{
    struct dwell_output_ output = {DWELL_NULL_, buffer, size, 0};
    dwell_write_header_(&output, total && per_frame);
    return output.used;
}

/* The latest duration. */
DWELL_MEAS_ void print_meas_now(const time_stats_t* stats, const char* name, FILE* file)
{
    const struct dwell_timer_figures figures = dwell_timer_read(dwell_const_timer_of(stats));
    if (figures.count > 0)
        fprintf(file, "%25s; %12.3f us;\n", dwell_label_(stats, name), dwell_us_(figures.last));
}

/* The root of a tree on standard output, and then its three levels. */
DWELL_MEAS_ void printDistribution(const time_stats_t* stats, const char* name)
{
    const struct dwell_timer_figures figures = dwell_timer_read(dwell_const_timer_of(stats));
    const time_stats_sorted_list_t* list = &stats->time_stats_sorted_list;
    const long long count = figures.count;
    struct dwell_output_ output = {stdout, DWELL_NULL_, 0, 0};
    printf("%-44s %10.2f us (%lld trials)\n", dwell_label_(stats, name), figures.mean / 1e3, count);
    if (count == 0)
        return;
    printf(" Statistics std=%.2f,", figures.deviation / 1e3);
    if (dwell_distribution_count(list) > 0)
        printf(" min=%.2f, q1=%.2f, median=%.2f, q3=%.2f,", dwell_us_(get_min(list)), dwell_us_(get_q1(list)),
               dwell_us_(get_median(list)), dwell_us_(get_q3(list)));
    printf(" max=%.2f us", dwell_us_(figures.max));
    dwell_write_coverage_(&output, stats, count);
    printf("\n");
}

DWELL_MEAS_ void dwell_print_child_(const time_stats_t* stats, const char* name, int level)
{
    const struct dwell_timer_figures figures = dwell_timer_read(dwell_const_timer_of(stats));
    const long long count = figures.count;
    printf("%*s|__ %-*s %10.2f us (%lld trials)", 4 * level, "", 40 - 4 * level, dwell_label_(stats, name),
           figures.mean / 1e3, count);
    if (level < 2)
        printf(" (%.3f total [ms])", dwell_us_(figures.total) / 1e3);
    printf("\n");
}

#define printStatIndent(stats, name) dwell_print_child_(stats, name, 0)
#define printStatIndent2(stats, name) dwell_print_child_(stats, name, 1)
#define printStatIndent3(stats, name) dwell_print_child_(stats, name, 2)

#endif
