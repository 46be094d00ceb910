/* Deadline probes. Include time_meas.h instead. SPDX-License-Identifier: MIT */
#ifndef DWELL_TIME_MEAS_DEADLINES_H
#define DWELL_TIME_MEAS_DEADLINES_H

enum { RT_PROBE_THRESHOLDS = 4, RT_PROBE_REPORT_PERIOD = 20000 };

/* Start from zeros and set what you need. It has no lock, so one thread uses it. */
typedef struct rt_probe {
    const char* name;
    int64_t late_threshold_us;
    int64_t threshold_us[RT_PROBE_THRESHOLDS]; /* ascending */
    int64_t report_period;                     /* in records: 0 for the default, and below 0 for never */
    FILE* report_file;                         /* null for standard error */
    FILE* capture_file;                        /* for rt_probe_capture */

    int64_t count;
    oai_cputime_t sum;
    oai_cputime_t max;
    int64_t late_count; /* strictly above, like the next */
    int64_t over_count[RT_PROBE_THRESHOLDS];
    int64_t histogram[RT_PROBE_THRESHOLDS + 1]; /* a duration equal to a threshold goes below it */
    int64_t captured;
} rt_probe_t;

DWELL_INLINE_ long long dwell_wide_(int64_t number)
{
    return number;
}

DWELL_MEAS_ void rt_probe_report(const rt_probe_t* probe)
{
    FILE* file = probe->report_file ? probe->report_file : stderr;
    if (probe->count == 0)
        return;
    fprintf(file, "%s: count %lld, mean %.3f us, max %.3f us, late %lld (over %lld us)",
            probe->name ? probe->name : "(unnamed)", dwell_wide_(probe->count),
            DWELL_CAST_(double, probe->sum) / DWELL_CAST_(double, probe->count) / 1e3,
            DWELL_CAST_(double, probe->max) / 1e3, dwell_wide_(probe->late_count),
            dwell_wide_(probe->late_threshold_us));
    for (int index = 0; index < RT_PROBE_THRESHOLDS; ++index)
        fprintf(file, ", %lld over %lld us", dwell_wide_(probe->over_count[index]),
                dwell_wide_(probe->threshold_us[index]));
    fputs(", histogram", file);
    for (int index = 0; index <= RT_PROBE_THRESHOLDS; ++index)
        fprintf(file, " %lld", dwell_wide_(probe->histogram[index]));
    fputc('\n', file);
}

/* Takes the timer's latest duration. */
DWELL_MEAS_ void rt_probe_record(rt_probe_t* probe, const time_stats_t* stats)
{
    const oai_cputime_t duration = stats->p_time;
    const int64_t period =
        probe->report_period != 0 ? probe->report_period : DWELL_CAST_(int64_t, RT_PROBE_REPORT_PERIOD);
    int bin = 0;
    if (duration == 0 && stats->trials == 0)
        return;
    probe->count += 1;
    probe->sum += duration;
    probe->max = duration > probe->max ? duration : probe->max;
    probe->late_count += duration > probe->late_threshold_us * 1000;
    while (bin < RT_PROBE_THRESHOLDS && duration > probe->threshold_us[bin] * 1000)
        probe->over_count[bin++] += 1;
    probe->histogram[bin] += 1;
    if (period > 0 && probe->count % period == 0)
        rt_probe_report(probe);
}

/* Adds the timer's latest duration to the CSV file, if there is one. */
DWELL_MEAS_ void rt_probe_capture(rt_probe_t* probe, int frame, int slot, const time_stats_t* stats)
{
    if (!probe->capture_file || (stats->p_time == 0 && stats->trials == 0))
        return;
    if (probe->captured++ == 0)
        fputs("frame,slot,duration_us,late\n", probe->capture_file);
    /* Not %f, which gives a comma in some locales. */
    fprintf(probe->capture_file, "%d,%d,%lld.%03lld,%d\n", frame, slot, stats->p_time / 1000,
            stats->p_time % 1000, stats->p_time > probe->late_threshold_us * 1000);
}

#endif
