/* A thread's metrics go to one shard, and a request's stamps to the shard of its key, so threads seldom meet.
 * A harvest holds a shard only to swap its tables for empty ones. SPDX-License-Identifier: MIT */
#include "tally.h"
#include "writer.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_OPEN = 16384,  /* requests in a shard */
    MOST_SIZES = 16384, /* tallies in a shard, past which new sizes are not told apart */
};

/* The key's site is the name, and its value the request's key. */
struct open_request {
    struct key key;
    uint64_t start; /* 0 if its beginning was not seen */
    uint64_t step_start;
    uint32_t step;
    uint32_t stage;
};

static struct shard {
    _Alignas(64) pthread_mutex_t lock;
    struct harvest harvest;
    struct map open;
    uint64_t harvest_count;
} shards[SHARD_COUNT];

struct watched_node** dwell_watched;

static pthread_mutex_t buckets_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t last_serial;
static THREAD_LOCAL uint64_t own_serial;
static THREAD_LOCAL uint64_t noted_for; /* 1 + the shard's harvest count */

static void count_loss(uint32_t name)
{
    __atomic_add_fetch(&dwell_watched[name]->lost, 1, __ATOMIC_RELAXED);
}

static void add(struct shard* shard, struct key key, int64_t value)
{
    struct tally* tally = dwell_map_add(&shard->harvest.tallies, &key, sizeof *tally);
    if (tally != NULL)
        add_figures(&tally->figures, &(struct figures){1, (uint64_t)value, (double)value, value, value});
    else
        count_loss(node_of_site(key.site));
}

/* The thread may be gone by the time of the report. */
static void note_thread(struct shard* shard)
{
    struct thread_note* note =
        dwell_map_add(&shard->harvest.threads, &(struct key){.site = 1, .thread = own_serial}, sizeof *note);
    if (note == NULL)
        return;
    const int saved_errno = errno;
    note->tid = (int32_t)syscall(SYS_gettid);
    memcpy(note->name, dwell_own_slot->name, sizeof note->name - 1);
    if (note->name[0] == 0)
        prctl(PR_GET_NAME, note->name);
    errno = saved_errno;
    noted_for = shard->harvest_count + 1;
}

static SLOW void copy_buckets(struct watched_node* node, uint32_t name)
{
    pthread_mutex_lock(&buckets_lock);
    const uint32_t place = dwell_find_node(dwell_shared, name);
    if (!node->has_buckets && place != 0) {
        const struct dwell_node* shared = &dwell_shared->nodes[place - 1];
        node->edge_count = LOAD(shared->edge_count) % (DWELL_MOST_EDGES + 1U);
        node->base = shared->base;
        memcpy(node->edges, shared->edges, sizeof node->edges);
    }
    STORE(node->has_buckets, 1);
    pthread_mutex_unlock(&buckets_lock);
}

static int64_t bucket_of(struct watched_node* node, uint32_t name, int64_t value)
{
    if (!LOAD(node->has_buckets))
        copy_buckets(node, name);
    if (node->edge_count > 0)
        return dwell_bucket_among(node->edges, node->edge_count, value);
    /* A sixteenth of an octave, as in sessions. */
    const uint64_t low = value != INT64_MIN ? low_bits_of(value, 5) : 0;
    return (int64_t)(value >= 0 ? (uint64_t)value & ~low : 0 - ((0 - (uint64_t)value) | low));
}

void dwell_tally_metric(struct watched_node* node, uint64_t site, uint64_t index, int64_t value)
{
    if (own_serial == 0)
        own_serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
    struct key key = {site, index, own_serial, 0};
    if (site % 8 == DWELL_TYPE_HISTOGRAM)
        key.value = bucket_of(node, node_of_site(site), value);
    else if (site % 8 == DWELL_TYPE_THROUGHPUT)
        key.value = value;
    else if (site % 8 == DWELL_TYPE_COUNT && value < 0)
        key.value = -1;

    struct shard* shard = &shards[own_serial % SHARD_COUNT];
    pthread_mutex_lock(&shard->lock);
    if (noted_for != shard->harvest_count + 1)
        note_thread(shard);
    if (site % 8 == DWELL_TYPE_THROUGHPUT && shard->harvest.tallies.count >= MOST_SIZES &&
        dwell_map_find(&shard->harvest.tallies, &key) == NULL)
        key.value = NO_CLASS;
    add(shard, key, value);
    pthread_mutex_unlock(&shard->lock);
}

/* The step 0 is the whole request. Without a start or an end, it is unmatched. */
static void add_span(struct shard* shard, const struct key* request, uint32_t step, uint64_t start,
                     uint64_t end)
{
    const uint64_t site =
        request->site << DWELL_NODE_SHIFT | (uint64_t)step << DWELL_ITEM_SHIFT | DWELL_TYPE_LATENCY;
    const int64_t duration = end > start ? (int64_t)(end - start) : 0;
    add(shard, (struct key){site, request->index, 0, start != 0 && end != 0 ? duration : NO_CLASS}, duration);
}

static void count_as_unmatched(struct shard* shard, const struct open_request* request)
{
    add_span(shard, &request->key, 0, 0, 0);
    if (request->step != 0)
        add_span(shard, &request->key, request->step, 0, 0);
}

/* Gives up those of one name, or of any for 0, whose last stamp is no later than `time`. */
static void abandon_open(struct shard* shard, uint32_t name, uint64_t time)
{
    for (size_t place = 0; place < shard->open.capacity;) {
        struct open_request* request = map_at(&shard->open, place);
        if (request != NULL && (name == 0 || request->key.site == name) && request->step_start <= time) {
            count_as_unmatched(shard, request);
            dwell_map_remove(&shard->open, request);
        } else {
            ++place;
        }
    }
}

/* Requests that never end must not fill the memory, so those older than the average go. */
static SLOW void make_room_for_requests(struct shard* shard)
{
    uint64_t mean = 1;
    for (size_t place = 0; place < shard->open.capacity; ++place) {
        const struct open_request* request = map_at(&shard->open, place);
        mean += request != NULL ? request->step_start / shard->open.count + 1 : 0;
    }
    abandon_open(shard, 0, mean);
}

/* By the rules that the recorder follows. */
static void match(struct shard* shard, const struct key* key, uint32_t stage, uint32_t step, uint64_t time)
{
    if (shard->open.count >= MOST_OPEN)
        make_room_for_requests(shard);
    struct open_request* request = dwell_map_add(&shard->open, key, sizeof *request);
    if (request == NULL) {
        count_loss((uint32_t)key->site);
        return;
    }
    if (stage == DWELL_STAMP_BEGIN || stage == 0) {
        if (request->step_start != 0)
            count_as_unmatched(shard, request);
        request->start = time;
    } else if (request->step != 0) {
        const int is_adjacent = stage > DWELL_STAMP_BEGIN || stage == request->stage + 1;
        add_span(shard, key, request->step, request->step_start, is_adjacent ? time : 0);
    }
    request->step_start = time;
    request->step = step;
    request->stage = stage;
    if (stage != DWELL_STAMP_BEGIN && step == 0) {
        add_span(shard, key, 0, request->start, time);
        dwell_map_remove(&shard->open, request);
    }
}

void dwell_tally_stamp(uint32_t name, uint32_t stage, uint32_t step, uint64_t index, uint64_t key)
{
    const uint64_t time = dwell_read_clock();
    const struct key whole = {name, index, 0, (int64_t)key};
    struct shard* shard = &shards[(hash_of_key(&whole) >> 40) % SHARD_COUNT];
    pthread_mutex_lock(&shard->lock);
    if ((switches_of(name) & DWELL_NODE_OFF) == 0) {
        match(shard, &whole, stage, step, time);
    } else {
        /* Its key may come again, and must not be matched across the pause. */
        struct open_request* request = dwell_map_find(&shard->open, &whole);
        if (request != NULL) {
            count_as_unmatched(shard, request);
            dwell_map_remove(&shard->open, request);
        }
    }
    pthread_mutex_unlock(&shard->lock);
}

struct watched_node* dwell_watch(uint32_t name)
{
    if (dwell_watched == NULL)
        STORE(dwell_watched,
              (struct watched_node**)dwell_take_pages((DWELL_NO_ROOM_FOR_NAME + 1) * sizeof(void*)));
    if (dwell_watched == NULL)
        return NULL;
    if (dwell_watched[name] == NULL)
        STORE(dwell_watched[name], dwell_take_pages(sizeof(struct watched_node)));
    struct watched_node* node = dwell_watched[name];
    if (node != NULL)
        STORE(node->subscribers, node->subscribers + 1);
    return node;
}

void dwell_unwatch(uint32_t name)
{
    struct watched_node* node = dwell_watched[name];
    STORE(node->subscribers, node->subscribers - 1);
    for (struct shard* shard = shards; node->subscribers == 0 && shard < shards + SHARD_COUNT; ++shard) {
        pthread_mutex_lock(&shard->lock);
        abandon_open(shard, name, UINT64_MAX);
        pthread_mutex_unlock(&shard->lock);
    }
}

struct harvest dwell_harvest(size_t shard)
{
    pthread_mutex_lock(&shards[shard].lock);
    const struct harvest harvest = shards[shard].harvest;
    shards[shard].harvest = (struct harvest){0};
    ++shards[shard].harvest_count;
    pthread_mutex_unlock(&shards[shard].lock);
    return harvest;
}

/* Another thread may have been changing any of it, so it is left where it is. */
void dwell_forget_tallies_after_fork(void)
{
    memset(shards, 0, sizeof shards);
    pthread_mutex_init(&buckets_lock, NULL);
    dwell_watched = NULL;
    noted_for = 0;
}
