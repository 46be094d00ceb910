/* Finds or makes this process's arena, and hands out its blocks. SPDX-License-Identifier: MIT */
#include "internal.h"
#include "sanitizers.h"

#include <dwell/dwell.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof(struct dwell_slot) == 256, "slots must not share cache lines");
_Static_assert(DWELL_POOL_OFFSET == 163 << 16, "moving the pool needs a new version of the layout");

/* A call that comes before our constructor finds this gate open, and takes the slow path, which starts us. */
static const uint32_t gate_before_start[2] = {1, 8};
static const uint32_t closed_gate[2] = {0, 0};

const uint32_t* dwell_gate = gate_before_start;
const uint32_t* dwell_epoch = gate_before_start;
struct dwell_arena* dwell_shared;
char* dwell_pool;

enum { USUAL_DESCRIPTOR = 200 };

static int arena_file = -1;
static struct stat arena_status;
static uint32_t pool_blocks;
static uint32_t pool_size;   /* as mapped */
static uint32_t pool_usable; /* the rest is inaccessible */
static pthread_once_t started = PTHREAD_ONCE_INIT;

/* Daemons close every descriptor, after which the number may be someone else's. */
static int file_is_still_ours(void)
{
    struct stat status;
    return fstat(arena_file, &status) == 0 && status.st_ino == arena_status.st_ino &&
           status.st_dev == arena_status.st_dev;
}

/* The mapping starts out inaccessible and unlocked, or mlockall would fill in every page. So would a core
 * dump. */
static void* reserve(int file, off_t offset, size_t size)
{
    void* memory = mmap(NULL, size, PROT_NONE, MAP_SHARED, file, offset);
    if (memory == MAP_FAILED)
        return NULL;
    munlock(memory, size);
    madvise(memory, size, MADV_DONTDUMP);
    excuse_races_in(memory, size);
    return memory;
}

static struct dwell_arena* map_header(int file)
{
    void* memory = reserve(file, 0, DWELL_POOL_OFFSET);
    if (memory == NULL || mprotect(memory, DWELL_POOL_OFFSET, PROT_READ | PROT_WRITE) == 0)
        return memory;
    munmap(memory, DWELL_POOL_OFFSET);
    return NULL;
}

/* Not before it is needed, and no more than an eighth of what the program may have: address space counts
 * against its limits. */
static void map_pool(void)
{
    char* none = NULL;
    if (LOAD(dwell_pool) != NULL || !file_is_still_ours())
        return;
    char* mapped = reserve(arena_file, DWELL_POOL_OFFSET, pool_size);
    if (mapped != NULL && !SWAP_IF(dwell_pool, none, mapped))
        munmap(mapped, pool_size);
}

static uint32_t affordable_pool_size(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    const uint64_t most = sizeof(void*) == 8 || limit.rlim_cur < 1U << 30 ? limit.rlim_cur / 8 : 1U << 27;
    const uint64_t size = dwell_pool_size(pool_blocks);
    return (uint32_t)(size < most ? size : most / DWELL_BLOCK_SIZE * DWELL_BLOCK_SIZE);
}

int dwell_reach(uint32_t position)
{
    enum { STEP = 8 << 20 };
    uint32_t usable = LOAD(pool_usable);
    if (LIKELY(position <= usable))
        return 1;
    const int saved_errno = errno;
    map_pool();
    const uint32_t rounded = (position + STEP - 1) / STEP * STEP;
    const uint32_t wanted = rounded < pool_size ? rounded : pool_size;
    const int is_reached = position <= wanted && LOAD(dwell_pool) != NULL &&
                           mprotect(dwell_pool, wanted, PROT_READ | PROT_WRITE) == 0;
    while (is_reached && usable < wanted && !SWAP_IF(pool_usable, usable, wanted)) {
    }
    errno = saved_errno;
    return is_reached;
}

static void adopt(int file, struct dwell_arena* arena)
{
    arena_file = file;
    fstat(file, &arena_status);
    pool_blocks = arena != NULL ? arena->block_count : 0;
    pool_size = affordable_pool_size();
    dwell_shared = arena;
    STORE(dwell_epoch, arena != NULL ? &arena->gate : closed_gate);
    STORE(dwell_gate, dwell_epoch);
}

/* Programs assume that low numbers are theirs: a daemon reopens 0, a shell redirects 3. */
static int move_out_of_the_way(int file)
{
    const int high = fcntl(file, F_DUPFD_CLOEXEC, USUAL_DESCRIPTOR);
    if (high < 0)
        return file;
    close(file);
    return high;
}

static int has_inode(int file, unsigned long long inode)
{
    struct stat status;
    return fstat(file, &status) == 0 && status.st_ino == inode && status.st_size > DWELL_POOL_OFFSET &&
           (fcntl(file, F_GET_SEALS) & (F_SEAL_SHRINK | F_SEAL_WRITE)) == F_SEAL_SHRINK;
}

/* `holder` is a process that has the arena under the same number. */
static int join_arena(int inherited, unsigned long long inode, int holder)
{
    int file = inherited;
    const int is_inherited = has_inode(file, inode);
    if (!is_inherited) {
        char path[64];
        struct stat status;
        snprintf(path, sizeof path, "/proc/%d/fd/%d", holder, inherited);
        if (stat(path, &status) != 0 || status.st_ino != inode)
            return 0;
        file = move_out_of_the_way(open(path, O_RDWR | O_CLOEXEC));
    }
    struct dwell_arena* arena = has_inode(file, inode) ? map_header(file) : NULL;
    if (arena != NULL && arena->magic == DWELL_MAGIC && arena->version == DWELL_LAYOUT_VERSION &&
        arena->block_count <= DWELL_MOST_BLOCKS && PEEK(arena->gate) != 0) {
        adopt(file, arena);
        map_pool();
        return 1;
    }
    if (arena != NULL)
        munmap(arena, DWELL_POOL_OFFSET);
    if (!is_inherited)
        close(file);
    return 0;
}

static int join_launch_arena(void)
{
    const char* setting = getenv(DWELL_ARENA_VARIABLE);
    int inherited = -1;
    unsigned long long inode = 0;
    int recorder = 0;
    return setting != NULL && sscanf(setting, "%d:%llu:%d", &inherited, &inode, &recorder) == 3 &&
           join_arena(inherited, inode, recorder);
}

/* For a program whose environment was emptied, or whose parent was attached to. */
static int join_arena_of(int holder)
{
    static const char expected[] = "/memfd:" DWELL_ARENA_NAME " (deleted)";
    char path[64];
    char target[sizeof expected];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", holder, USUAL_DESCRIPTOR);
    return readlink(path, target, sizeof target) == sizeof expected - 1 &&
           memcmp(target, expected, sizeof expected - 1) == 0 && stat(path, &status) == 0 &&
           status.st_uid == geteuid() && join_arena(USUAL_DESCRIPTOR, status.st_ino, holder);
}

/* Call sites remember their names' ids, so a child's arena needs its parent's names in the same places. Only
 * what is in use is touched. */
static void copy_registry(struct dwell_arena* arena, const struct dwell_arena* parent)
{
    const uint32_t used = arena->name_bytes_used = LOAD(parent->name_bytes_used) % DWELL_NAME_BYTES;
    const uint32_t names = used / DWELL_NAME_UNIT + 1;
    memcpy(arena->names, parent->names, (size_t)names * DWELL_NAME_UNIT);
    memcpy(arena->switches, parent->switches, names);
    memcpy(arena->node_places, parent->node_places, names * sizeof *arena->node_places);
    for (uint32_t id = 1; id < names;) {
        const char* text = arena->names + (size_t)id * DWELL_NAME_UNIT;
        const size_t length = strnlen(text, DWELL_LONGEST_NAME);
        uint32_t bucket = dwell_hash_of(text, length);
        while (arena->name_buckets[bucket % DWELL_NAME_BUCKETS] != 0)
            ++bucket;
        arena->name_buckets[bucket % DWELL_NAME_BUCKETS] = id;
        id += (uint32_t)length / DWELL_NAME_UNIT + 1;
    }
    const uint32_t nodes = LOAD(parent->nodes_used);
    arena->node_changes = arena->nodes_used = nodes < DWELL_NODE_COUNT ? nodes : DWELL_NODE_COUNT;
    memcpy(arena->nodes, parent->nodes, arena->nodes_used * sizeof *arena->nodes);
    for (int place = 0; place < DWELL_DEADLINE_COUNT && parent->deadlines[place].name != 0; ++place)
        arena->deadlines[place] = parent->deadlines[place];
    arena->deadline_changes = parent->deadline_changes;
    arena->sampling = parent->sampling;
    arena->period_ms = parent->period_ms;
}

static void make_own_arena(const struct dwell_arena* parent)
{
    const uint32_t blocks = dwell_default_block_count();
    const uint64_t size = DWELL_POOL_OFFSET + dwell_pool_size(blocks);
    struct dwell_arena* arena = NULL;
    struct rlimit limit;
    /* Passing the limit on file sizes would kill the program. */
    int file = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size
                   ? move_out_of_the_way(memfd_create(DWELL_ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING))
                   : -1;
    if (file >= 0 && ftruncate(file, (off_t)size) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        arena = map_header(file);

    if (arena != NULL) {
        if (parent != NULL)
            copy_registry(arena, parent);
        arena->first_blocks = DWELL_BLOCKS_AT_FIRST;
        arena->block_count = blocks;
        arena->version = DWELL_LAYOUT_VERSION;
        STORE(arena->magic, DWELL_MAGIC);
    } else if (file >= 0) {
        close(file);
        file = -1;
    }
    adopt(file, arena);
}

/* A child that is being recorded stays in its parent's arena, so that its first event is kept. */
static void after_fork_in_child(void)
{
    const int saved_errno = errno;
    struct dwell_arena* parent = dwell_shared;
    dwell_forget_slot_after_fork();
    if (parent != NULL && PEEK(parent->gate) != 0) {
        map_pool();
    } else if (parent != NULL) {
        if (dwell_pool != NULL)
            munmap(dwell_pool, pool_size);
        dwell_pool = NULL;
        pool_usable = 0;
        if (file_is_still_ours())
            close(arena_file);
        make_own_arena(parent);
        munmap(parent, DWELL_POOL_OFFSET);
    }
    errno = saved_errno;
}

/* The first touch of a page takes microseconds, which are better spent before the program starts than in its
 * first zones. Blocks are reused, so this much serves 15 M zones a second for good. */
static void touch_first_blocks(void)
{
    enum { SIZE = 2 << 20, POPULATE_WRITE = 23 };
    if (dwell_pool != NULL && dwell_reach(SIZE))
        madvise(dwell_pool, SIZE, POPULATE_WRITE);
}

static void start_once(void)
{
    const int saved_errno = errno;
    if (getauxval(AT_SECURE) != 0 ||
        !(join_launch_arena() || join_arena_of(getpid()) || join_arena_of(getppid())))
        make_own_arena(NULL);
    touch_first_blocks();
    pthread_atfork(NULL, NULL, after_fork_in_child);
    errno = saved_errno;
}

__attribute__((constructor(101))) void dwell_start(void)
{
    if (LOAD(dwell_epoch) == gate_before_start)
        pthread_once(&started, start_once);
}

static uint32_t blocks_allowed(void)
{
    const uint64_t slots = PEEK(dwell_shared->slots_used);
    const uint64_t burst = dwell_shared->first_blocks + (slots - 1) * DWELL_BURST_BLOCKS;
    const uint64_t count = (burst < pool_blocks ? burst : pool_blocks) + slots * DWELL_BLOCKS_PER_SLOT;
    return count < pool_size / DWELL_BLOCK_SIZE ? (uint32_t)count : pool_size / DWELL_BLOCK_SIZE;
}

uint32_t dwell_take_block(void)
{
    /* A search from the start, through a long backlog, would be slow. Blocks are freed in the order taken,
     * so starting again now and then is enough. */
    enum { SHORT_SEARCH = 2048, RESTART_EVERY = 32, BACKLOG_STEP = 1024 };
    static THREAD_LOCAL uint32_t resume_at, searches;
    struct dwell_arena* arena = dwell_shared;
    if (PEEK(arena->pool_is_empty))
        return 0;
    const uint32_t words = (blocks_allowed() + 31) / 32;
    const uint32_t start = resume_at * 32 > SHORT_SEARCH && ++searches % RESTART_EVERY != 0 ? resume_at : 0;
    for (uint32_t step = 0; step < words; ++step) {
        resume_at = start + step < words ? start + step : start + step - words;
        uint32_t* word = &arena->blocks_taken[resume_at];
        for (uint32_t taken = PEEK(*word); taken != UINT32_MAX;) {
            const uint32_t block = resume_at * 32 + (uint32_t)__builtin_ctz(~taken);
            const uint32_t position = block * DWELL_BLOCK_SIZE + (uint32_t)sizeof(struct dwell_block);
            if (block >= blocks_allowed() || !dwell_reach(position))
                break;
            if (!SWAP_IF(*word, taken, taken | 1U << block % 32))
                continue;
            if (block % BACKLOG_STEP == BACKLOG_STEP - 1)
                dwell_close_gate_if_orphaned();
            return position;
        }
    }
    STORE(arena->pool_is_empty, 1);
    return 0;
}

/* A recorder holds a lock on the file. If it was killed, nobody else will close the gate. */
void dwell_close_gate_if_orphaned(void)
{
    const int saved_errno = errno;
    uint32_t epoch = PEEK(dwell_shared->gate);
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    if (file_is_still_ours() && fcntl(arena_file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK &&
        SWAP_IF(dwell_shared->gate, epoch, 0))
        STORE(dwell_shared->metric_gate, 0);
    errno = saved_errno;
}
