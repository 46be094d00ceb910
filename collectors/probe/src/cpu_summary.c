/* The CPU summary's thread and calls. SPDX-License-Identifier: MIT */
#include "cpu_figures.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const int64_t second = 1000000000;

/* The first is held throughout a start or a stop, and the second around the state. */
static pthread_mutex_t control_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t state_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t watching_forks = PTHREAD_ONCE_INIT;

static struct {
    struct dwell_cpu_summary summary;
    struct dwell_cpu_ledger ledger;
    pthread_t sampler;
    clockid_t sampler_clock;
    pthread_cond_t stopped;
} state;

static int64_t read_clock(clockid_t clock)
{
    struct timespec time = {0, 0};
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * second + time.tv_nsec;
}

static struct dwell_cpu_reading take_reading(void)
{
    const int64_t own = read_clock(state.sampler_clock);
    const int64_t all = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    return (struct dwell_cpu_reading){read_clock(CLOCK_MONOTONIC), all - own};
}

/* Reading each CPU's files takes long, so it happens on this thread and outside the lock. */
static void follow_frequencies(void)
{
    struct dwell_cpu_summary seen = state.summary;
    pthread_mutex_unlock(&state_mutex);
    dwell_read_frequencies("", &seen);
    pthread_mutex_lock(&state_mutex);
    state.summary.min_mhz = seen.min_mhz;
    state.summary.max_mhz = seen.max_mhz;
    memcpy(state.summary.governor, seen.governor, sizeof seen.governor);
}

static void* sample(void* unused)
{
    pthread_mutex_lock(&state_mutex);
    const int64_t start = state.ledger.first.time;
    const int64_t interval = state.summary.interval_ns;
    for (int64_t frequencies_at = start; state.summary.is_running;) {
        /* Deadlines lie on a grid. After a late reading, one that would make a short interval is left out. */
        const int64_t due =
            start + ((state.ledger.last.time - start + interval / 2) / interval + 1) * interval;
        const struct timespec deadline = {(time_t)(due / second), (long)(due % second)};
        if (pthread_cond_timedwait(&state.stopped, &state_mutex, &deadline) != ETIMEDOUT ||
            !state.summary.is_running)
            continue;
        dwell_add_reading(&state.ledger, take_reading());
        if (due - frequencies_at >= second) {
            frequencies_at = due;
            follow_frequencies();
        }
    }
    follow_frequencies();
    pthread_mutex_unlock(&state_mutex);
    return unused;
}

/* A child has no sampler, and its CPU clock starts again. */
static void forget_after_fork(void)
{
    pthread_mutex_init(&control_mutex, NULL);
    pthread_mutex_init(&state_mutex, NULL);
    if (state.summary.is_running)
        memset(&state, 0, sizeof state);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_after_fork);
}

static struct dwell_cpu_summary describe_machine(void)
{
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    struct dwell_cpu_summary summary = {.cores = online > 0 ? (int)online : 1, .min_mhz = -1, .max_mhz = -1};
    cpu_set_t sets[8];
    const int allowed =
        sched_getaffinity(getpid(), sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : summary.cores;
    summary.allowed_cores = dwell_limit_by_quota("", allowed);
    dwell_read_frequencies("", &summary);
    return summary;
}

/* The program's signals must go to its own threads. */
static int start_sampler(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&state.stopped, &attributes);
    pthread_condattr_destroy(&attributes);

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&state.sampler, NULL, sample, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0) {
        pthread_setname_np(state.sampler, "dwell-cpu");
        pthread_getcpuclockid(state.sampler, &state.sampler_clock);
    }
    return error;
}

int dwell_cpu_summary_start(unsigned interval_ms)
{
    const int saved_errno = errno;
    pthread_once(&watching_forks, watch_forks);
    pthread_mutex_lock(&control_mutex);
    pthread_mutex_lock(&state_mutex);
    const int error = state.summary.is_running ? 0 : start_sampler();
    if (!state.summary.is_running && error == 0) {
        state.summary = describe_machine();
        state.summary.interval_ns =
            (int64_t)(interval_ms > 0 ? interval_ms : DWELL_CPU_SUMMARY_INTERVAL_MS) * 1000000;
        state.summary.is_running = 1;
        state.ledger = dwell_open_ledger(take_reading());
    }
    pthread_mutex_unlock(&state_mutex);
    pthread_mutex_unlock(&control_mutex);
    errno = saved_errno;
    return error;
}

void dwell_cpu_summary_stop(void)
{
    pthread_mutex_lock(&control_mutex);
    pthread_mutex_lock(&state_mutex);
    const int was_running = state.summary.is_running;
    if (was_running) {
        dwell_close_ledger(state.ledger, take_reading(), &state.summary);
        state.summary.is_running = 0;
        pthread_cond_signal(&state.stopped);
    }
    pthread_mutex_unlock(&state_mutex);
    if (was_running) {
        pthread_join(state.sampler, NULL);
        pthread_cond_destroy(&state.stopped);
    }
    pthread_mutex_unlock(&control_mutex);
}

struct dwell_cpu_summary dwell_cpu_summary_read(void)
{
    pthread_mutex_lock(&state_mutex);
    struct dwell_cpu_summary summary = state.summary;
    if (summary.is_running)
        dwell_close_ledger(state.ledger, take_reading(), &summary);
    pthread_mutex_unlock(&state_mutex);
    return summary;
}

void dwell_cpu_summary_print(FILE* file)
{
    const struct dwell_cpu_summary summary = dwell_cpu_summary_read();
    if (summary.cores == 0) {
        fputs("There is no CPU summary. Call dwell_cpu_summary_start first.\n", file);
        return;
    }
    fprintf(file, "Elapsed time   %.3f s%s\n", (double)summary.elapsed_ns / 1e9,
            summary.is_running ? " so far" : "");
    fprintf(file, "CPU time       %.3f s\n", (double)summary.cpu_ns / 1e9);
    fprintf(file, "Average usage  %.2f%% of the machine, %.2f cores\n", summary.average_percent,
            summary.average_cores);
    fprintf(file, "Peak usage     %.2f%% of the machine, %.2f cores, over %lld ms\n", summary.peak_percent,
            summary.peak_cores, (long long)summary.interval_ns / 1000000);
    fprintf(file, "Cores          %d online, %g allowed\n", summary.cores, summary.allowed_cores);
    if (summary.max_mhz < 0)
        fputs("Frequency      unavailable\n", file);
    else if (summary.min_mhz == summary.max_mhz)
        fprintf(file, "Frequency      %d MHz\n", summary.max_mhz);
    else
        fprintf(file, "Frequency      %d to %d MHz: usage is not comparable between runs\n", summary.min_mhz,
                summary.max_mhz);
    fprintf(file, "Governor       %s\n", summary.governor[0] != 0 ? summary.governor : "unavailable");
}
