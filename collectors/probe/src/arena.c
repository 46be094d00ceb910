/* Finds or makes this process's arena, and hands out its blocks. SPDX-License-Identifier: MIT */
#include "internal.h"

#include <dwell/dwell.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof(struct dwell_slot) == 256, "slots must not share cache lines");

/* A call that comes before our constructor finds this gate open, and takes the slow path, which starts us. */
static const uint32_t gate_before_start = 1;
static const uint32_t closed_gate = 0;

const uint32_t* dwell_gate = &gate_before_start;
struct dwell_arena* dwell_shared;
char* dwell_pool;

static int arena_file = -1;
static struct stat arena_status;
static uint32_t pool_blocks;
static pthread_once_t started = PTHREAD_ONCE_INIT;

/* Daemons close every descriptor, after which the number may be someone else's. */
static int file_is_still_ours(void)
{
    struct stat status;
    return fstat(arena_file, &status) == 0 && status.st_ino == arena_status.st_ino &&
           status.st_dev == arena_status.st_dev;
}

/* Without MADV_DONTDUMP a crash would fill in every page. Mapping it inaccessible first keeps mlockall from
 * doing the same. */
static void* map_part(int file, uint64_t offset, uint64_t size)
{
    void* memory =
        size == (size_t)size ? mmap(NULL, size, PROT_NONE, MAP_SHARED, file, (off_t)offset) : MAP_FAILED;
    if (memory == MAP_FAILED)
        return NULL;
    munlock(memory, size);
    madvise(memory, size, MADV_DONTDUMP);
    if (mprotect(memory, size, PROT_READ | PROT_WRITE) == 0)
        return memory;
    munmap(memory, size);
    return NULL;
}

/* Not before it is needed: address space counts against the limits of programs that lock their memory. */
char* dwell_map_pool(void)
{
    char* pool = LOAD(dwell_pool);
    if (LIKELY(pool != NULL))
        return pool;
    const int saved_errno = errno;
    char* mapped =
        file_is_still_ours() ? map_part(arena_file, DWELL_POOL_OFFSET, dwell_pool_size(pool_blocks)) : NULL;
    if (mapped != NULL && !SWAP_IF(dwell_pool, pool, mapped))
        munmap(mapped, dwell_pool_size(pool_blocks));
    errno = saved_errno;
    return LOAD(dwell_pool);
}

static void adopt(int file, struct dwell_arena* arena)
{
    arena_file = file;
    fstat(file, &arena_status);
    pool_blocks = arena != NULL ? arena->block_count : 0;
    dwell_shared = arena;
    STORE(dwell_gate, arena != NULL ? &arena->gate : &closed_gate);
}

/* Programs assume that low numbers are theirs: a daemon reopens 0, a shell redirects 3. */
static int move_out_of_the_way(int file)
{
    const int high = fcntl(file, F_DUPFD_CLOEXEC, 200);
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

static int join_launch_arena(void)
{
    const char* setting = secure_getenv(DWELL_ARENA_VARIABLE);
    int inherited = -1;
    unsigned long long inode = 0;
    int recorder = 0;
    if (setting == NULL || sscanf(setting, "%d:%llu:%d", &inherited, &inode, &recorder) != 3)
        return 0;

    int file = inherited;
    const int is_inherited = has_inode(file, inode);
    if (!is_inherited) {
        /* A launcher in between closed it. The recorder has it under the same number. */
        char path[64];
        struct stat status;
        snprintf(path, sizeof path, "/proc/%d/fd/%d", recorder, inherited);
        if (stat(path, &status) != 0 || status.st_ino != inode)
            return 0;
        file = move_out_of_the_way(open(path, O_RDWR | O_CLOEXEC));
    }
    struct dwell_arena* arena = has_inode(file, inode) ? map_part(file, 0, DWELL_POOL_OFFSET) : NULL;
    if (arena != NULL && arena->magic == DWELL_MAGIC && arena->version == DWELL_LAYOUT_VERSION &&
        arena->block_count <= DWELL_MOST_BLOCKS && PEEK(arena->gate) != 0) {
        adopt(file, arena);
        dwell_map_pool();
        return 1;
    }
    if (arena != NULL)
        munmap(arena, DWELL_POOL_OFFSET);
    if (!is_inherited)
        close(file);
    return 0;
}

/* Call sites remember their names' ids, so a child's arena needs its parent's names in the same places. */
static void make_own_arena(const struct dwell_arena* parent)
{
    const uint64_t size = DWELL_POOL_OFFSET + dwell_pool_size(DWELL_DEFAULT_BLOCKS);
    struct dwell_arena* arena = NULL;
    struct rlimit limit;
    /* Passing the limit on file sizes would kill the program. */
    int file = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size
                   ? move_out_of_the_way(memfd_create(DWELL_ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING))
                   : -1;
    if (file >= 0 && ftruncate(file, (off_t)size) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        arena = map_part(file, 0, DWELL_POOL_OFFSET);

    if (arena != NULL) {
        const uint32_t used = parent != NULL ? LOAD(parent->name_bytes_used) : 0;
        if (used > 0)
            memcpy(arena->names, parent->names,
                   used < DWELL_NAME_BYTES - DWELL_NAME_UNIT ? used + DWELL_NAME_UNIT : DWELL_NAME_BYTES);
        arena->name_bytes_used = used;
        arena->block_count = DWELL_DEFAULT_BLOCKS;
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
        dwell_map_pool();
    } else if (parent != NULL) {
        if (dwell_pool != NULL)
            munmap(dwell_pool, dwell_pool_size(pool_blocks));
        dwell_pool = NULL;
        if (file_is_still_ours())
            close(arena_file);
        make_own_arena(parent);
        munmap(parent, DWELL_POOL_OFFSET);
    }
    errno = saved_errno;
}

static void start_once(void)
{
    const int saved_errno = errno;
    if (!join_launch_arena())
        make_own_arena(NULL);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    errno = saved_errno;
}

__attribute__((constructor(101))) void dwell_start(void)
{
    if (LOAD(dwell_gate) == &gate_before_start)
        pthread_once(&started, start_once);
}

uint32_t dwell_take_block(void)
{
    struct dwell_arena* arena = dwell_shared;
    if (PEEK(arena->pool_is_empty) || dwell_map_pool() == NULL)
        return 0;
    const uint32_t slots = PEEK(arena->slots_used);
    const uint32_t count =
        pool_blocks + DWELL_BLOCKS_PER_SLOT * (slots < DWELL_SLOT_COUNT ? slots : DWELL_SLOT_COUNT);
    for (uint32_t first = 0; first < count; first += 32) {
        uint32_t* word = &arena->blocks_taken[first / 32];
        for (uint32_t taken = PEEK(*word); taken != UINT32_MAX;) {
            const uint32_t block = first + (uint32_t)__builtin_ctz(~taken);
            if (block >= count)
                break;
            if (SWAP_IF(*word, taken, taken | 1U << block % 32))
                return block * DWELL_BLOCK_SIZE + (uint32_t)sizeof(struct dwell_block);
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
    if (file_is_still_ours() && fcntl(arena_file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
        SWAP_IF(dwell_shared->gate, epoch, 0);
    errno = saved_errno;
}
