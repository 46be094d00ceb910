/* The memory that the recorder shares with the agent in every process of a launched program.
 *
 * It is a System V segment that is marked for removal: that takes no descriptor and no path, reaches into
 * other PID and mount namespaces, cannot be truncated, and goes away with its last user. The agent and the
 * recorder are installed together, so the layout has no versions. */
#ifndef DWELL_AGENT_LAYOUT_H
#define DWELL_AGENT_LAYOUT_H

#include "wrappers/journal_layout.h"

/* "ID:COOKIE". It and LD_PRELOAD, whose last entry is the agent, are there only from an exec until the agent
 * starts. */
#define DWELL_AGENT_VARIABLE "DWELL_AGENT"

enum {
    DWELL_AGENT_HEADER_SIZE = 33 << 20, /* nearly all of it the journal */
    DWELL_AGENT_BLOCK_SIZE = 256 << 10,
    DWELL_AGENT_MOST_BLOCKS = 256,
    DWELL_AGENT_MOST_STACK = 64 << 10,
    DWELL_AGENT_LONGEST_PATH = 4096,
};

enum dwell_agent_flags {
    DWELL_AGENT_TIMERS = 1,
    DWELL_AGENT_SITES = 2,   /* waits for locks, and releases, have stacks */
    DWELL_AGENT_COUNTER = 4, /* the journal's ticks are those of the cycle counter, and not nanoseconds */
};

struct dwell_agent_settings {
    uint64_t cookie;
    uint64_t loader_device; /* the dynamic loader that the agent was built for */
    uint64_t loader_inode;
    int64_t timer_period;
    uint32_t flags;
    uint32_t brief_bits; /* 2 to this power is 125 to 250 us in ticks */
    uint32_t block_count;
    int32_t segment;
    char variable[52]; /* NAME=VALUE */
    char library[1024];
};

/* A writer locks any block with enough room, appends one record and unlocks it. So nobody waits for anybody,
 * a signal handler may interrupt a writer, and one that is killed holds up only its block. The recorder
 * empties a block that it has read, or that stays locked for long, by starting its next round. */
enum dwell_agent_block_state {
    DWELL_AGENT_USED = (1 << 20) - 1, /* the bytes of whole records */
    DWELL_AGENT_LOCKED = 1 << 20,
    DWELL_AGENT_ROUND = 1 << 21,
};

struct dwell_agent_header {
    struct dwell_agent_settings settings;
    uint32_t is_open;
    int64_t read_at;
    uint64_t lost_samples;
    struct {
        uint64_t state;
    } __attribute__((aligned(64))) blocks[DWELL_AGENT_MOST_BLOCKS];
    struct dwell_journal journal;
};

enum dwell_agent_kind {
    DWELL_AGENT_IMAGE = 1, /* the process has none of its earlier mappings */
    DWELL_AGENT_MAPPING,   /* dwell_agent_mapping, then a path */
    DWELL_AGENT_ABSENCE,   /* dwell_agent_absence, then the program's path */
    DWELL_AGENT_SAMPLE,    /* dwell_agent_sample, dwell_agent_registers, then the stack */
    DWELL_AGENT_SITE,      /* dwell_agent_site */
};

struct dwell_agent_record {
    uint32_t size; /* with this head; the next record starts at a multiple of 8 */
    uint32_t kind;
    int32_t pid; /* both in the process's own namespace */
    int32_t tid;
    uint64_t pid_namespace; /* 0 if it has no /proc */
    int64_t time;
};

struct dwell_agent_mapping {
    uint64_t begin;
    uint64_t end;
    uint64_t offset;
    uint64_t device; /* these two only for a file with no build id */
    uint64_t inode;
    uint64_t build_id_size;
    char build_id[32];
};

/* Whether the agent may go into a program, or why it is absent from all or part of it. */
enum dwell_agent_verdict {
    DWELL_AGENT_WELCOME,
    DWELL_AGENT_NOT_CONCERNED, /* the exec will fail, or is another recorder's */
    DWELL_AGENT_STATIC,
    DWELL_AGENT_OTHER_MACHINE,
    DWELL_AGENT_OTHER_LIBC,
    DWELL_AGENT_PRIVILEGED,
    DWELL_AGENT_SANITIZED,
    DWELL_AGENT_GO,
    DWELL_AGENT_UNREADABLE,
    DWELL_AGENT_TRACED,
    DWELL_AGENT_OUT_OF_REACH,
    DWELL_AGENT_MEMORY_LIMIT,
    DWELL_AGENT_SECCOMP,
    DWELL_AGENT_SMALL_SIGNAL_STACK,
    DWELL_AGENT_NO_TIMER,
};

struct dwell_agent_absence {
    uint64_t verdict;
    uint64_t is_own; /* and not about a program that the sender starts */
};

struct dwell_agent_sample {
    int64_t weight;
    uint64_t stayed_awake; /* since the last sample that was sent */
    char thread_name[16];
};

/* By DWARF number. */
struct dwell_agent_registers {
#ifdef __aarch64__
    uint64_t values[33];
#else
    uint64_t values[17];
#endif
};

static inline uint64_t dwell_agent_size(uint32_t block_count)
{
    return DWELL_AGENT_HEADER_SIZE + (uint64_t)block_count * DWELL_AGENT_BLOCK_SIZE;
}

#endif
