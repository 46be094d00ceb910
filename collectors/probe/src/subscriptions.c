/* The list of subscriptions, and the thread that reports to them. SPDX-License-Identifier: MIT */
#include "rows.h"

#include <dwell/dwell.h>
#include <dwell/subscribe.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { MILLISECOND = 1000000, SECOND = 1000 * MILLISECOND, DEFAULT_PERIOD_MS = 1000 };

struct subscription {
    struct subscription* next;
    uint64_t id;
    dwell_subscriber subscriber;
    void* context;
    uint32_t fixed_period_ms;
    uint32_t period_ms;
    uint64_t period_start;
    uint64_t due;
    uint64_t end; /* 0 until it is unsubscribed */
    uint32_t commands_seen;
    size_t node_count;
    struct subscribed_node nodes[]; /* sorted by name */
};

/* Open, so that calls reach the probe. No recorder has this metric gate, so they all take the slow path. */
static const uint32_t subscribers_gate[2] = {1, (1U << (DWELL_ITEM_SHIFT - 1)) + 8};

/* The lock guards all of this, and is not held while a subscriber runs. */
static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t state_changed;
static struct subscription* subscriptions;
static uint64_t last_id;
static int has_reporter;
static int is_exiting;
static THREAD_LOCAL int is_reporter;
static pthread_once_t prepared = PTHREAD_ONCE_INIT;

static void wait_until(uint64_t time)
{
    const struct timespec deadline = {(time_t)(time / SECOND), (long)(time % SECOND)};
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_timedwait(&state_changed, &state_lock, &deadline);
    pthread_setcancelstate(cancel_state, NULL);
}

static int compare_names(const void* left, const void* right)
{
    const struct subscribed_node *one = left, *other = right;
    return (one->name > other->name) - (one->name < other->name);
}

static struct subscribed_node* find_node(struct subscription* subscription, uint32_t name)
{
    return bsearch(&(struct subscribed_node){.name = name}, subscription->nodes, subscription->node_count,
                   sizeof *subscription->nodes, compare_names);
}

/* Gives the calls so far to every subscription that wants them. */
static void share_harvest(void)
{
    for (size_t shard = 0; shard < SHARD_COUNT; ++shard) {
        struct harvest harvest = dwell_harvest(shard);
        for (size_t place = 0; place < harvest.tallies.capacity; ++place) {
            const struct tally* tally = map_at(&harvest.tallies, place);
            for (struct subscription* each = subscriptions; tally != NULL && each != NULL;
                 each = each->next) {
                struct subscribed_node* node = find_node(each, node_of_site(tally->key.site));
                if (node != NULL && each->end == 0)
                    dwell_absorb(node, tally, &harvest.threads);
            }
        }
        dwell_map_clear(&harvest.tallies);
        dwell_map_clear(&harvest.threads);
    }
}

static void unwatch_nodes(const struct subscription* subscription)
{
    for (size_t node = 0; node < subscription->node_count; ++node) {
        if (subscription->nodes[node].watched != NULL)
            dwell_unwatch(subscription->nodes[node].name);
    }
}

static void stop_counting(struct subscription* subscription)
{
    if (subscription->end != 0)
        return;
    unwatch_nodes(subscription);
    share_harvest();
    subscription->end = dwell_read_clock();
    subscription->due = 0;
}

static void remove_subscription(struct subscription* subscription)
{
    stop_counting(subscription);
    struct subscription** link = &subscriptions;
    while (*link != subscription)
        link = &(*link)->next;
    *link = subscription->next;
    for (size_t node = 0; node < subscription->node_count; ++node)
        dwell_free_rows(&subscription->nodes[node]);
    free(subscription);
    pthread_cond_broadcast(&state_changed);
}

/* Periods keep their beat, unless a subscriber has held the thread up for a whole one. */
static void schedule(struct subscription* subscription, uint64_t now)
{
    const uint32_t configured = PEEK(dwell_shared->period_ms);
    subscription->period_ms = subscription->fixed_period_ms != 0 ? subscription->fixed_period_ms
                              : configured != 0                  ? configured
                                                                 : DEFAULT_PERIOD_MS;
    const uint64_t period = (uint64_t)subscription->period_ms * MILLISECOND;
    subscription->due = (subscription->due + period > now ? subscription->due : now) + period;
    subscription->period_start = now;
}

/* Those that `dwell control` has asked for. They come after a report, so that no call goes unreported. */
static void apply_resets(struct subscription* subscription, uint64_t now)
{
    const uint32_t given = LOAD(dwell_shared->commands_given);
    uint32_t seen = subscription->commands_seen;
    for (seen = given - seen > DWELL_COMMAND_COUNT ? given - DWELL_COMMAND_COUNT : seen; seen != given;
         ++seen) {
        const struct dwell_command* command = &dwell_shared->commands[seen % DWELL_COMMAND_COUNT];
        const int is_written = LOAD(command->ticket) == seen + 1;
        if (!is_written && seen + 1 == given)
            break;
        if (!is_written || command->verb != DWELL_VERB_RESET || command->value == DWELL_ZONE_OFF)
            continue;
        for (size_t node = 0; node < subscription->node_count; ++node) {
            if (command->name == 0 || command->name == subscription->nodes[node].name)
                dwell_reset_cumulation(&subscription->nodes[node], now);
        }
    }
    subscription->commands_seen = seen;
}

static void report_to(struct subscription* subscription)
{
    const int is_last = subscription->end != 0;
    share_harvest();
    const uint64_t end = is_last ? subscription->end : dwell_read_clock();
    for (size_t node = 0; node < subscription->node_count; ++node)
        dwell_close_period(&subscription->nodes[node]);
    char* json = dwell_report(subscription->nodes, subscription->node_count, subscription->period_ms,
                              subscription->period_start, end);
    for (size_t node = 0; node < subscription->node_count; ++node)
        dwell_start_period(&subscription->nodes[node]);
    apply_resets(subscription, end);
    schedule(subscription, end);

    pthread_mutex_unlock(&state_lock);
    const int answer = subscription->subscriber(json != NULL ? json : "{\"error\":\"out of memory\"}",
                                                is_last, subscription->context);
    free(json);
    pthread_mutex_lock(&state_lock);
    if (answer != 0 || is_last)
        remove_subscription(subscription);
}

static void* run_reporter(void* unused)
{
    (void)unused;
    is_reporter = 1;
    prctl(PR_SET_NAME, "dwell-report");
    pthread_mutex_lock(&state_lock);
    while (subscriptions != NULL && !is_exiting) {
        struct subscription* first = subscriptions;
        for (struct subscription* each = first; each != NULL; each = each->next)
            first = each->due < first->due ? each : first;
        if (first->due > dwell_read_clock())
            wait_until(first->due);
        else
            report_to(first);
    }
    has_reporter = 0;
    STORE(dwell_gate, dwell_epoch);
    pthread_cond_broadcast(&state_changed);
    pthread_mutex_unlock(&state_lock);
    return NULL;
}

/* The program's signals are not for this thread. */
static int start_reporter(void)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    has_reporter = pthread_create(&thread, NULL, run_reporter, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (has_reporter)
        pthread_detach(thread);
    return has_reporter;
}

/* What subscribers use is about to be destroyed. One that is running may be waiting for the thread that
 * exits, so the wait has an end. */
static void stop_at_exit(void)
{
    const uint64_t deadline = dwell_read_clock() + SECOND;
    pthread_mutex_lock(&state_lock);
    is_exiting = 1;
    pthread_cond_broadcast(&state_changed);
    while (has_reporter && !is_reporter && dwell_read_clock() < deadline)
        wait_until(deadline);
    pthread_mutex_unlock(&state_lock);
}

static void make_condition(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&state_changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* The thread stays with the parent, and the subscriptions with it. */
static void forget_after_fork(void)
{
    pthread_mutex_init(&state_lock, NULL);
    make_condition();
    subscriptions = NULL;
    has_reporter = 0;
    dwell_forget_tallies_after_fork();
    dwell_gate = dwell_epoch;
}

static void prepare(void)
{
    make_condition();
    pthread_atfork(NULL, NULL, forget_after_fork);
    atexit(stop_at_exit);
}

/* Null if there is no room for it or for one of its names. */
static struct subscription* make_subscription(const char* const* names, size_t count)
{
    struct subscription* made = calloc(1, sizeof *made + count * sizeof *made->nodes);
    if (made == NULL)
        return NULL;
    for (size_t node = 0; node < count; ++node)
        made->nodes[node].name = dwell_name(names[node]);
    qsort(made->nodes, count, sizeof *made->nodes, compare_names);
    for (size_t node = 0; node < count; ++node) {
        if (node == 0 || made->nodes[node].name != made->nodes[node - 1].name)
            made->nodes[made->node_count++].name = made->nodes[node].name;
    }
    if (find_node(made, DWELL_NO_ROOM_FOR_NAME) == NULL)
        return made;
    free(made);
    return NULL;
}

/* Returns its id, or 0. */
static uint64_t add_subscription(struct subscription* added)
{
    /* Earlier calls are not for it. */
    share_harvest();
    const uint64_t now = dwell_read_clock();
    int is_possible = !is_exiting;
    for (struct subscribed_node* node = added->nodes; node < added->nodes + added->node_count; ++node) {
        node->watched = dwell_watch(node->name);
        is_possible &= node->watched != NULL;
        node->lost_before = node->watched != NULL ? PEEK(node->watched->lost) : 0;
        dwell_reset_cumulation(node, now);
    }
    if (!is_possible || (!has_reporter && !start_reporter())) {
        unwatch_nodes(added);
        return 0;
    }
    added->commands_seen = LOAD(dwell_shared->commands_given);
    added->due = now;
    schedule(added, now);
    added->id = ++last_id;
    added->next = subscriptions;
    subscriptions = added;
    STORE(dwell_gate, subscribers_gate);
    pthread_cond_broadcast(&state_changed);
    return added->id;
}

uint64_t dwell_subscribe(const char* const* nodes, size_t node_count, uint32_t period_ms,
                         dwell_subscriber subscriber, void* context)
{
    dwell_start();
    struct subscription* made =
        dwell_shared != NULL && subscriber != NULL ? make_subscription(nodes, node_count) : NULL;
    if (made == NULL)
        return 0;
    made->subscriber = subscriber;
    made->context = context;
    made->fixed_period_ms = period_ms;

    pthread_once(&prepared, prepare);
    pthread_mutex_lock(&state_lock);
    const uint64_t id = add_subscription(made);
    pthread_mutex_unlock(&state_lock);
    if (id == 0)
        free(made);
    return id;
}

/* Returns how many are waiting for their last report. */
static int end_subscriptions(uint64_t first, uint64_t last)
{
    int count = 0;
    for (struct subscription* each = subscriptions; each != NULL; each = each->next) {
        if (each->id >= first && each->id <= last) {
            stop_counting(each);
            ++count;
        }
    }
    return count;
}

void dwell_unsubscribe(uint64_t subscription)
{
    pthread_mutex_lock(&state_lock);
    const uint64_t first = subscription == DWELL_ALL_SUBSCRIPTIONS ? 0 : subscription;
    const uint64_t last = subscription == DWELL_ALL_SUBSCRIPTIONS ? last_id : subscription;
    if (end_subscriptions(first, last) > 0)
        pthread_cond_broadcast(&state_changed);
    while (!is_reporter && has_reporter && end_subscriptions(first, last) > 0)
        wait_until(dwell_read_clock() + SECOND);
    pthread_mutex_unlock(&state_lock);
}
