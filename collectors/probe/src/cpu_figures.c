/* SPDX-License-Identifier: MIT */
#include "cpu_figures.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static double cores_between(struct dwell_cpu_reading from, struct dwell_cpu_reading to)
{
    return to.time > from.time ? (double)(to.cpu - from.cpu) / (double)(to.time - from.time) : 0;
}

static void count_interval(struct dwell_cpu_ledger* ledger, struct dwell_cpu_reading from,
                           struct dwell_cpu_reading to)
{
    if (to.time <= from.time)
        return;
    const double cores = cores_between(from, to);
    ledger->least = ledger->peak < 0 || cores < ledger->least ? cores : ledger->least;
    ledger->peak = cores > ledger->peak ? cores : ledger->peak;
}

struct dwell_cpu_ledger dwell_open_ledger(struct dwell_cpu_reading first)
{
    return (struct dwell_cpu_ledger){first, first, first, -1, 0};
}

void dwell_add_reading(struct dwell_cpu_ledger* ledger, struct dwell_cpu_reading reading)
{
    count_interval(ledger, ledger->previous, ledger->last);
    ledger->previous = ledger->last;
    /* Two clocks go into a reading, and not at quite the same moment. */
    ledger->last = (struct dwell_cpu_reading){
        reading.time, reading.cpu > ledger->last.cpu ? reading.cpu : ledger->last.cpu};
}

void dwell_close_ledger(struct dwell_cpu_ledger ledger, struct dwell_cpu_reading end,
                        struct dwell_cpu_summary* summary)
{
    const int is_short = end.time - ledger.last.time < summary->interval_ns / 2;
    if (is_short)
        ledger.last = ledger.previous;
    dwell_add_reading(&ledger, end);
    count_interval(&ledger, ledger.previous, ledger.last);

    summary->elapsed_ns = ledger.last.time - ledger.first.time;
    summary->cpu_ns = ledger.last.cpu - ledger.first.cpu;
    summary->average_cores = cores_between(ledger.first, ledger.last);
    summary->peak_cores = ledger.peak > 0 ? ledger.peak : 0;
    summary->min_cores = ledger.least;
    summary->average_percent = 100 * summary->average_cores / summary->cores;
    summary->peak_percent = 100 * summary->peak_cores / summary->cores;
    summary->min_percent = 100 * summary->min_cores / summary->cores;
}

enum { LINE = 32 };

static FILE* open_in(const char* folder, const char* name, const char* leaf)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s/%s", folder, name, leaf) < (int)sizeof path ? fopen(path, "re")
                                                                                          : NULL;
}

/* The first line, which is empty if there is none. */
static const char* read_line(char line[LINE], const char* folder, const char* name, const char* leaf)
{
    FILE* file = open_in(folder, name, leaf);
    if (file == NULL || fgets(line, LINE, file) == NULL)
        line[0] = 0;
    if (file != NULL)
        fclose(file);
    line[strcspn(line, "\n")] = 0;
    return line;
}

void dwell_read_frequencies(const char* root, struct dwell_cpu_summary* summary)
{
    char folder[PATH_MAX];
    char line[LINE];
    snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpufreq", root);
    DIR* policies = opendir(folder);
    if (policies == NULL)
        return;
    for (const struct dirent* entry = readdir(policies); entry != NULL; entry = readdir(policies)) {
        if (strncmp(entry->d_name, "policy", strlen("policy")) != 0)
            continue;
        const int mhz =
            (int)(strtol(read_line(line, folder, entry->d_name, "scaling_cur_freq"), NULL, 10) / 1000);
        if (mhz > 0) {
            summary->min_mhz = summary->min_mhz < 0 || mhz < summary->min_mhz ? mhz : summary->min_mhz;
            summary->max_mhz = mhz > summary->max_mhz ? mhz : summary->max_mhz;
        }
        if (*read_line(line, folder, entry->d_name, "scaling_governor") != 0 &&
            strcmp(line, summary->governor) != 0)
            snprintf(summary->governor, sizeof summary->governor, "%s",
                     summary->governor[0] == 0 ? line : "mixed");
    }
    closedir(policies);
}

/* 0 or less if it has none. */
static double quota_of(const char* mount, const char* group, int is_unified)
{
    char line[LINE];
    char* rest = NULL;
    const long long quota =
        strtoll(read_line(line, mount, group, is_unified ? "cpu.max" : "cpu.cfs_quota_us"), &rest, 10);
    const long long period =
        strtoll(is_unified ? rest : read_line(line, mount, group, "cpu.cfs_period_us"), NULL, 10);
    return period > 0 ? (double)quota / (double)period : 0;
}

/* Each line is ID:CONTROLLERS:GROUP. A quota binds the groups below it too. */
double dwell_limit_by_quota(const char* root, double cores)
{
    FILE* groups = open_in(root, "proc/self", "cgroup");
    if (groups == NULL)
        return cores;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups) != NULL;) {
        char* group = line;
        strsep(&group, ":");
        const char* controllers = strsep(&group, ":");
        if (group == NULL)
            continue;
        char mount[PATH_MAX];
        snprintf(mount, sizeof mount, "%s/sys/fs/cgroup/%.64s", root, controllers);
        for (char* end = group + strcspn(group, "\n"); end != NULL; end = strrchr(group, '/')) {
            *end = 0;
            const double quota = quota_of(mount, group, *controllers == 0);
            cores = quota > 0 && quota < cores ? quota : cores;
        }
    }
    fclose(groups);
    return cores;
}
