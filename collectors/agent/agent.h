/* What the files of the agent share. The agent is preloaded into launched programs, and must never change
 * what they do: where it could, it stays out or withdraws, and tells the recorder why. */
#ifndef DWELL_AGENT_H
#define DWELL_AGENT_H

#include "kernel.h"
#include "layout.h"

#include <signal.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define SWAP_IF(word, expected, value)                                                                       \
    __atomic_compare_exchange_n(&(word), &(expected), value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

/* loading.c */

struct dwell_process {
    int is_on;         /* attached to the recorder's memory, and not withdrawn */
    int keeps_threads; /* whether it follows threads and gives them stacks for signals */
    int wraps;         /* whether it reports on locks and OpenMP */
    int pid;
    uint64_t pid_namespace;
    size_t page_size;
    struct dwell_agent_settings settings;
};
extern struct dwell_process dwell_process;

/* Other libraries' constructors may call a wrapper before ours has run. */
void dwell_start(void);
/* From now on the agent makes no system call in this process, other than returning from a signal. */
void dwell_withdraw(enum dwell_agent_verdict reason);
/* Not so in the child of a vfork or of a bare clone, which has our variables but no timers. */
int dwell_is_own_process(void);

/* The function that a wrapper stands in front of. All are looked up at the start, since dlsym is not safe
 * wherever a wrapper can be called. */
struct dwell_next {
    const char* name;
    const char* version; /* NULL for the default */
    void* function;
} __attribute__((aligned(32)));
void* dwell_look_up(struct dwell_next* next);
#define WRAPS_VERSION(key, name, version)                                                                    \
    static struct dwell_next next_##key __attribute__((section("dwell_nexts"), used)) = {name, version, NULL}
#define WRAPS(name) WRAPS_VERSION(name, #name, NULL)
#define FIND_NEXT(name) (next_##name.function != NULL ? next_##name.function : dwell_look_up(&next_##name))
#define NEXT(name) ((__typeof__(&(name)))FIND_NEXT(name))

/* threads.c */

struct dwell_thread {
    int tid;
    int has_timer;
    int timer;
    uintptr_t stack_top;
    stack_t signal_stack;  /* ours, even while the program has put its own in place */
    int64_t unsent_weight; /* goes with the next sample */
    long sleep_count;      /* at the last sample that was sent */
    uint64_t held_signals; /* see signals.c */
    void* scratch;         /* see spawning.c */
    size_t scratch_size;
};
extern __thread struct dwell_thread dwell_thread;

void dwell_adopt_main_thread(void);
/* NULL if there is no memory. */
void* dwell_map(size_t size);

/* transport.c. All but attaching and detaching is safe in a signal handler. */

int dwell_attach(const char* variable);
/* Call after dwell_withdraw. Returns whether the memory is gone. */
int dwell_detach(void);
void dwell_reset_transport_after_fork(void);
void dwell_unlock_shared_memory(void);
int dwell_is_recording(void);

struct dwell_writing {
    struct dwell_agent_record* record;
    uint64_t* state;
    uint64_t locked_state;
};
/* Room for the body of one record, which must then be committed. NULL if there is none. */
void* dwell_reserve(struct dwell_writing* writing, enum dwell_agent_kind kind, size_t most);
void dwell_commit(const struct dwell_writing* writing, size_t size);
/* `text` may be NULL. Returns whether there was room. */
int dwell_send(enum dwell_agent_kind kind, const void* body, size_t size, const char* text);
/* `program` is NULL for this one. */
void dwell_send_absence(enum dwell_agent_verdict reason, const char* program);
void dwell_count_lost_sample(void);
/* Unless it returns NULL, the journal stays mapped until it is left. */
struct dwell_journal* dwell_enter_journal(void);
void dwell_leave_journal(void);

/* stacks.c, safe in a signal handler */

enum dwell_outcome { DWELL_SENT, DWELL_NO_ROOM, DWELL_TRY_LATER };
/* Sends the body with the calling thread's stack, after any mappings that the recorder lacks. */
enum dwell_outcome dwell_send_stack(enum dwell_agent_kind kind, const void* body, size_t size,
                                    const mcontext_t* context);
/* Stops at the first byte that cannot be read, and returns the count. */
size_t dwell_read_memory(void* bytes, uintptr_t address, size_t size);

/* objects.c */

extern uint64_t dwell_unload_count;

void dwell_forget_objects(void);
enum dwell_outcome dwell_send_objects(void);
/* Of the running program. Has room for DWELL_AGENT_LONGEST_PATH bytes. */
void dwell_read_program_path(char* path);

/* wrappers/ */

void dwell_start_wrapping(void);
/* One thread at a time tells of each range that is executable. */
void dwell_note_code(uintptr_t begin, uintptr_t end);

/* timers.c */

/* glibc keeps this signal for itself, to pass on setuid() to other threads. So programs cannot handle, block,
 * reset or wait for it, and if glibc's handler should replace ours, it ignores our timers. */
enum { DWELL_SIGNAL = 33 };
#define DWELL_SIGNAL_BIT(number) (1UL << ((number) - 1))

struct dwell_action {
    void (*handler)(int, siginfo_t*, void*);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};
/* Where that signal goes when it is not from our timers. */
extern struct dwell_action dwell_other_action;

int dwell_has_timers(void);
/* Installs our handler in front of any other. */
void dwell_claim_signal(void);
void dwell_start_timer(void);
void dwell_stop_timer(void);

/* signals.c */

int dwell_fits_signal(const stack_t* stack);
void dwell_notice_held_signals(const ucontext_t* context);

#endif
