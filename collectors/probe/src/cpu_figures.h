/* The CPU summary's arithmetic and what it reads of the machine. SPDX-License-Identifier: MIT */
#ifndef DWELL_CPU_FIGURES_H
#define DWELL_CPU_FIGURES_H

#include "../include/dwell/cpu_summary.h"

#ifdef __cplusplus
extern "C" {
#endif

struct dwell_cpu_reading {
    int64_t time;
    int64_t cpu;
};

/* The latest interval is held back, in case a short one at the end has to join it. */
struct dwell_cpu_ledger {
    struct dwell_cpu_reading first;
    struct dwell_cpu_reading previous;
    struct dwell_cpu_reading last;
    double peak; /* in cores, from first to previous; below 0 while there is none */
    double least;
};

struct dwell_cpu_ledger dwell_open_ledger(struct dwell_cpu_reading first);
void dwell_add_reading(struct dwell_cpu_ledger* ledger, struct dwell_cpu_reading reading);
/* Fills in the times and the usage. The summary has its interval and cores already. */
void dwell_close_ledger(struct dwell_cpu_ledger ledger, struct dwell_cpu_reading end,
                        struct dwell_cpu_summary* summary);

/* `root` is where sys/ and proc/ are. The first widens the summary's frequencies and governor. */
void dwell_read_frequencies(const char* root, struct dwell_cpu_summary* summary);
/* The tightest quota in cores, or `cores` if that is less. */
double dwell_limit_by_quota(const char* root, double cores);

#ifdef __cplusplus
}
#endif

#endif
