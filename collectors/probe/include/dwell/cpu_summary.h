/* How much CPU this process uses, for C11 and C++. It needs no recorder. SPDX-License-Identifier: MIT
 *
 *   dwell_cpu_summary_start(DWELL_CPU_SUMMARY_INTERVAL_MS);
 *   dwell_cpu_summary_stop();
 *   dwell_cpu_summary_print(stdout);
 *
 * Any thread may make any call. While it runs it has a thread, whose own CPU time is left out. */
#ifndef DWELL_CPU_SUMMARY_H
#define DWELL_CPU_SUMMARY_H

#include "detail/optional.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { DWELL_CPU_SUMMARY_INTERVAL_MS = 100 };

/* All zeros before the first start. */
struct dwell_cpu_summary {
    int64_t elapsed_ns;
    int64_t cpu_ns;
    int64_t interval_ns; /* a shorter one finds a higher peak */

    double average_cores; /* 1 is one busy thread */
    double peak_cores;
    double min_cores;
    double average_percent; /* of all online cores */
    double peak_percent;
    double min_percent;

    double allowed_cores; /* under the process's affinity and its control groups' quotas */
    int cores;            /* online */

    /* Over all CPUs, read at the start, each second and at the end. -1 where the machine does not say. */
    int min_mhz;
    int max_mhz;
    char governor[32]; /* "mixed" if there were several, and empty if unknown */

    int is_running;
};

/* Begins from zero, unless it is running. An interval of 0 means the default. Returns 0, or an errno. */
DWELL_FUNCTION_(int dwell_cpu_summary_start(unsigned interval_ms), return 0);
/* Takes the last reading at once. It does nothing unless the summary is running. */
DWELL_FUNCTION_(void dwell_cpu_summary_stop(void), return);
/* These two give the figures so far while it runs. */
DWELL_FUNCTION_(struct dwell_cpu_summary dwell_cpu_summary_read(void), struct dwell_cpu_summary none;
                __builtin_memset(&none, 0, sizeof none); return none);
DWELL_FUNCTION_(void dwell_cpu_summary_print(FILE* file), return);

#ifdef __cplusplus
}
#endif

#endif
