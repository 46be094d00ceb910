/* The part of the agent's shared memory in which threads write about locks and OpenMP. These events come far
 * too often for threads to share a buffer, so each has a slot, and a chain of pages that the recorder frees.
 */
#ifndef DWELL_AGENT_JOURNAL_LAYOUT_H
#define DWELL_AGENT_JOURNAL_LAYOUT_H

#include <stdint.h>

enum {
    DWELL_JOURNAL_SLOTS = 4096,
    DWELL_JOURNAL_PAGES = 7680,
    DWELL_JOURNAL_PAGE_ENTRIES = 102,
    DWELL_JOURNAL_DEPTH = 8,
};

enum dwell_entry_kind {
    DWELL_ENTRY_WAIT = 1,
    DWELL_ENTRY_RELEASE,
    DWELL_ENTRY_IDLE,
    DWELL_ENTRY_REGION,
    DWELL_ENTRY_OTHER_TOOL, /* OpenMP reports to a tool of the user's, and so not to us */
};

/* What a span is named for. */
enum dwell_topic {
    DWELL_NO_TOPIC, /* as a reason to be idle: working */
    DWELL_MUTEX,
    DWELL_READ_LOCK,
    DWELL_WRITE_LOCK,
    DWELL_SPIN_LOCK,
    DWELL_OMP_LOCK,
    DWELL_OMP_CRITICAL, /* these two are also the addresses of the locks that have no name in libgomp */
    DWELL_OMP_ATOMIC,
    DWELL_PARALLEL,
    DWELL_BARRIER,
    DWELL_TEAM_START,
    DWELL_NO_REGION,
    DWELL_TASK_WAIT,
    DWELL_ORDERED,
    DWELL_TOPIC_COUNT,
};

/* Times are ticks; see dwell_agent_settings. */
struct dwell_entry {
    uint8_t kind;
    uint8_t topic;
    uint16_t depth;   /* of a region */
    uint32_t site;    /* names a DWELL_AGENT_SITE record, or is 0 */
    uint64_t begin;   /* in a slot: 0 unless the rest is valid */
    uint64_t end;     /* of an open wait: where its lock keeps the holder's tid, or 0 */
    uint64_t subject; /* the address of a lock, or of a region's code */
    int32_t holder;   /* a tid, or 0. A release may be reported by the thread that it let in. */
    uint32_t merged;  /* see LockMergedField */
};

struct dwell_journal_page {
    uint32_t next; /* 1 + an index; set only once this page is full */
    uint32_t count;
    uint64_t unused;
    struct dwell_entry entries[DWELL_JOURNAL_PAGE_ENTRIES];
};

struct dwell_journal_slot {
    int32_t pid;
    int32_t tid;
    uint64_t pid_namespace;
    char thread_name[16];
    uint64_t claimed_at; /* written last */
    uint64_t ended_at;   /* the writer does not touch the slot again */
    uint64_t lost;
    uint32_t first_page; /* 1 + an index */
    /* What goes on now. Each is cleared after its entry is on a page. */
    struct dwell_entry wait;
    struct dwell_entry idle;
    struct dwell_entry regions[DWELL_JOURNAL_DEPTH];
} __attribute__((aligned(128)));

/* Writers set the bits of what they take. The recorder zeroes a slot, or the head of a page, and clears its
 * bit. */
struct dwell_journal {
    uint64_t taken_slots[DWELL_JOURNAL_SLOTS / 64];
    uint64_t taken_pages[DWELL_JOURNAL_PAGES / 64];
    uint64_t lost; /* by threads that got no slot */
    uint32_t site_count;
    struct dwell_journal_slot thread_slots[DWELL_JOURNAL_SLOTS];
    struct dwell_journal_page pages[DWELL_JOURNAL_PAGES] __attribute__((aligned(4096)));
};

/* The stack that entries with this site stand for. Unless the record has only `caller`, registers and a stack
 * follow as in a sample. */
struct dwell_agent_site {
    uint64_t site;
    uint64_t caller;    /* a return address */
    uint64_t left_call; /* these two as in RawStack */
    uint64_t runtime;
};

#endif
