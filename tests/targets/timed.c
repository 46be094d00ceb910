/* Uses timers and the CPU summary. Its argument picks how, and it prints what it finds. */
#include <dwell/cpu_summary.h>
#include <dwell/dwell.h>
#include <time_meas.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FDD, TDD };

/* The timers' clock stands still, except where this program moves it. */
static long long nowUs = 1;

int clock_gettime(clockid_t clock, struct timespec* time) /* NOLINT: the parameters' names */
{
    if (clock != CLOCK_MONOTONIC_RAW)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){nowUs / 1000000, nowUs % 1000000 * 1000};
    return 0;
}

static void feed(time_stats_t* stats, const char* durationsUs)
{
    for (char* rest = NULL; *durationsUs != 0; durationsUs = rest) {
        start_meas(stats);
        nowUs += strtol(durationsUs, &rest, 10);
        stop_meas(stats);
    }
}

static void show(const char* label, time_stats_t* stats)
{
    const time_stats_sorted_list_t* list = &stats->time_stats_sorted_list;
    printf("%s: n %d sum %lld squares %.0f mean %.3f deviation %.3f max %lld", label, stats->trials,
           stats->diff / 1000, stats->diff_square / 1e6, get_time_meas_us(stats), get_std_dev(stats),
           stats->max / 1000);
    if (get_min(list) >= 0)
        printf(" quantiles %lld %lld %lld %lld %lld %lld", get_min(list) / 1000, get_d1(list) / 1000,
               get_q1(list) / 1000, get_median(list) / 1000, get_q3(list) / 1000, get_d9(list) / 1000);
    printf("\n");
}

static void examples(void)
{
    static time_stats_t off, twelve, left, right, five, copy, task, twice, gated, duplex, small, steady;
    cpumeas(CPUMEAS_DISABLE);
    feed(&off, "5");
    show("off", &off);
    cpumeas(CPUMEAS_ENABLE);

    time_stats_t* listed[] = {&twelve, &left, &right, &five, &copy};
    for (int index = 0; index < 5; ++index)
        init_sorted_list_meas(listed[index], 2048);
    feed(&twelve, "12 90 7 15 10 11 9 14 8 13 30 21");
    show("twelve", &twelve);

    feed(&left, "10 20 30");
    feed(&right, "40 60");
    feed(&five, "10 20 30 40 60");
    merge_meas(&left, &right);
    show("merged", &left);
    show("five", &five);
    feed(&copy, "1000");
    copy_meas(&copy, &five);
    show("copy", &copy);
    feed(&task, "5");
    merge_meas(&right, &task);
    show("with task", &right);

    memset(&twice, 0xa5, sizeof twice);
    reset_meas(&twice);
    start_meas(&twice);
    nowUs += 30;
    start_meas(&twice);
    nowUs += 20;
    stop_meas(&twice);
    nowUs += 20;
    stop_meas(&twice);
    start_meas(&twice);
    show("twice", &twice);

    const int slots[][2] = {
        {NR_DOWNLINK_SLOT, 50}, {NR_MIXED_SLOT, 20}, {NR_UPLINK_SLOT, 5}, {NR_DOWNLINK_SLOT, 70}};
    for (int index = 0; index < 4; ++index) {
        start_meas_on_dl(&gated, slots[index][0]);
        START_MEAS_FULL_SLOT(&duplex, slots[index][0], NR_UPLINK_SLOT, index == 0 ? FDD : TDD);
        nowUs += slots[index][1];
        STOP_MEAS_FULL_SLOT(&duplex, slots[index][0], NR_UPLINK_SLOT, index == 0 ? FDD : TDD);
        stop_meas_on_dl(&gated, slots[index][0]);
    }
    merge_meas_on_ul(&gated, &five, NR_DOWNLINK_SLOT);
    show("gated", &gated);
    show("duplex", &duplex);

    init_sorted_list_meas(&small, 3);
    feed(&small, "5 6 7 100");
    show("small", &small);
    reset_meas(&small);
    show("reset", &small);
    for (int duration = 20000; duration > 0; --duration)
        dwell_timer_add(dwell_timer_of(&small), duration * 1000LL);
    show("many", &small);
    for (int round = 0; round < 1000; ++round)
        dwell_timer_add(dwell_timer_of(&steady), 3000000001LL + round % 2 * 2);
    printf("steady: deviation %.6f\n", get_std_dev(&steady));

    char text[400];
    cpu_meas_enabled = TIME_STATS_ADVANCED_MODE;
    size_t used = print_meas_log(&twelve, "row", NULL, NULL, text, sizeof text);
    used += print_meas_log(&off, "empty", NULL, NULL, text + used, sizeof text - used);
    print_meas_log(&five, "share", &twelve, &gated, text + used, sizeof text - used);
    printf("%s", text);
    printf("cut: %zu\n", print_meas_log(&twelve, "row", NULL, NULL, text, 10));
    printDistribution(&twelve, "root");
    printStatIndent(&five, "child");
    twelve.meas_name = "table";
    dwell_timer_print(dwell_timer_of(&twelve), stdout);

    rt_probe_t probe = {
        "probe", 30, {10, 20, 30, 40}, .report_period = 5, .report_file = stdout, .capture_file = stdout};
    const char* durations[] = {"10", "11", "30", "31", "50"};
    for (int slot = 0; slot < 5; ++slot) {
        feed(&task, durations[slot]);
        rt_probe_capture(&probe, 7, slot, &task);
        rt_probe_record(&probe, &task);
    }
}

enum { TASKS = 300 };

static void* stopTasks(void* tasks)
{
    for (int index = 0; index < TASKS; ++index)
        dwell_timer_stop((struct dwell_timer*)tasks + index);
    return NULL;
}

static void zones(void)
{
    static struct dwell_timer outer = DWELL_TIMER("outer"), first = DWELL_TIMER("first"),
                              second = DWELL_TIMER("second"), twice = DWELL_TIMER("twice"),
                              endless = DWELL_TIMER("endless"), gated = DWELL_GATED_TIMER("gated", "DL"),
                              across = DWELL_TIMER("across"), nameless, tasks[TASKS];
    static time_stats_t uplink;
    cpumeas(CPUMEAS_ENABLE);
    dwell_timer_start(&endless);
    for (int round = 0; round < 100; ++round) {
        dwell_timer_start(&outer);
        dwell_timer_start_tagged(&gated, round % 4 == 0 ? "DL" : "UL");
        DWELL_ZONE_BEGIN("zone");
        dwell_timer_start(&nameless);
        dwell_timer_stop(&nameless);
        DWELL_ZONE_END();
        dwell_timer_stop(&gated);
        dwell_timer_stop(&outer);

        dwell_timer_start(&first);
        dwell_timer_start(&second);
        dwell_timer_stop(&first);
        dwell_timer_stop(&second);

        DWELL_ZONE_BEGIN("crossed");
        dwell_timer_start(&across);
        DWELL_ZONE_END();
        DWELL_ZONE_BEGIN("crossed");
        dwell_timer_stop(&across);
        DWELL_ZONE_END();

        dwell_timer_start(&twice);
        dwell_timer_start(&twice);
        dwell_timer_stop(&twice);
        dwell_timer_stop(&twice);
        dwell_timer_start(&twice);
        dwell_timer_reset(&twice);

        start_meas_on_ul(&uplink, round % 10 == 0 ? NR_UPLINK_SLOT : NR_MIXED_SLOT);
        stop_meas(&uplink);
    }
    for (int index = 0; index < TASKS; ++index) {
        tasks[index].name = "task";
        dwell_timer_start(&tasks[index]);
    }
    pthread_t worker;
    pthread_create(&worker, NULL, stopTasks, tasks);
    pthread_join(worker, NULL);
}

enum { MEASUREMENTS = 200000 };

static void* measure(void* timer)
{
    for (int round = 0; round < MEASUREMENTS; ++round) {
        dwell_timer_start(timer);
        dwell_timer_stop(timer);
    }
    return NULL;
}

static void reportMeanwhile(void)
{
    static struct dwell_timer busy, sum;
    dwell_distribution_enable(&busy.distribution, 0);
    dwell_distribution_enable(&sum.distribution, 0);
    pthread_t worker;
    pthread_create(&worker, NULL, measure, &busy);
    for (int round = 0; round < MEASUREMENTS / 10; ++round)
        dwell_timer_take(&sum, &busy);
    pthread_join(worker, NULL);
    dwell_timer_take(&sum, &busy);
    printf("%lld %lld\n", (long long)dwell_timer_read(&sum).count,
           (long long)dwell_distribution_count(&sum.distribution));
}

static long long readClock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void burn(long long cpuTime)
{
    for (const long long end = readClock(CLOCK_THREAD_CPUTIME_ID) + cpuTime;
         readClock(CLOCK_THREAD_CPUTIME_ID) < end;) {
    }
}

static void summarize(void)
{
    const long long wall = readClock(CLOCK_MONOTONIC);
    const long long cpu = readClock(CLOCK_PROCESS_CPUTIME_ID);
    dwell_cpu_summary_stop();
    dwell_cpu_summary_start(10);
    burn(30000000);
    dwell_cpu_summary_start(1);
    const struct dwell_cpu_summary early = dwell_cpu_summary_read();
    usleep(30000);
    dwell_cpu_summary_stop();
    const struct dwell_cpu_summary whole = dwell_cpu_summary_read();
    printf("{\"wall\": %lld, \"process\": %lld, \"early\": %lld, \"elapsed\": %lld, \"cpu\": %lld, "
           "\"interval\": %lld, "
           "\"min\": %f, \"average\": %f, \"peak\": %f, \"cores\": %d, \"allowed\": %f, ",
           readClock(CLOCK_MONOTONIC) - wall, readClock(CLOCK_PROCESS_CPUTIME_ID) - cpu,
           (long long)early.elapsed_ns, (long long)whole.elapsed_ns, (long long)whole.cpu_ns,
           (long long)whole.interval_ns, whole.min_percent, whole.average_percent, whole.peak_percent,
           whole.cores, whole.allowed_cores);

    /* It would take an hour if stopping waited for the next reading. */
    const long long again = readClock(CLOCK_MONOTONIC);
    dwell_cpu_summary_start(3600000);
    dwell_cpu_summary_stop();
    printf("\"again\": %lld, \"againWall\": %lld}\n", (long long)dwell_cpu_summary_read().elapsed_ns,
           readClock(CLOCK_MONOTONIC) - again);
    dwell_cpu_summary_print(stderr);
}

int main(int argc, char** argv)
{
    const char* mode = argc == 2 ? argv[1] : "";
    if (strcmp(mode, "examples") == 0)
        examples();
    else if (strcmp(mode, "zones") == 0)
        zones();
    else if (strcmp(mode, "meanwhile") == 0)
        reportMeanwhile();
    else if (strcmp(mode, "summary") == 0)
        summarize();
    else
        return 2;
    return 0;
}
