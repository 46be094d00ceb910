/* Writes to the memory that journal_layout.h describes. */
#include "../../probe/src/layout.h"
#include "runtimes.h"
#include "wrappers.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>

static pthread_key_t ending;

static __thread struct {
    volatile int is_busy; /* a signal handler may take locks too */
    int was_busy;         /* before a fork */
    struct dwell_journal* journal;
    struct dwell_journal_slot* slot;
    struct dwell_journal_page* page;
} writer;

uint64_t dwell_ticks(void)
{
    if ((dwell_process.settings.flags & DWELL_AGENT_COUNTER) != 0)
        return dwell_read_counter();
    struct timespec time = {0};
    KERNEL(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* The lowest, so that few pages are ever touched. Returns -1 if all are taken. */
static int take_bit(uint64_t* words, int count)
{
    for (int index = 0; index < count / 64; ++index) {
        for (uint64_t word = LOAD(words[index]); word != UINT64_MAX;) {
            const int bit = __builtin_ctzl(~word);
            if (SWAP_IF(words[index], word, word | (uint64_t)1 << bit))
                return index * 64 + bit;
        }
    }
    return -1;
}

static void claim_slot(void)
{
    const int index = take_bit(writer.journal->taken_slots, DWELL_JOURNAL_SLOTS);
    if (index < 0)
        return;
    struct dwell_journal_slot* slot = writer.slot = &writer.journal->thread_slots[index];
    slot->pid = dwell_process.pid;
    slot->tid = dwell_thread.tid;
    slot->pid_namespace = dwell_process.pid_namespace;
    KERNEL(SYS_prctl, PR_GET_NAME, slot->thread_name);
    STORE(slot->claimed_at, dwell_ticks());
    pthread_setspecific(ending, &writer);
}

struct dwell_journal_slot* dwell_open_journal(void)
{
    if (writer.is_busy || !dwell_is_wrapping())
        return NULL;
    if (UNLIKELY(dwell_thread.tid == 0))
        dwell_thread.tid = (int)KERNEL(SYS_gettid);
    writer.journal = dwell_enter_journal();
    if (writer.journal == NULL)
        return NULL;
    writer.is_busy = 1;
    if (UNLIKELY(writer.slot == NULL))
        claim_slot();
    if (UNLIKELY(writer.slot == NULL)) {
        __atomic_add_fetch(&writer.journal->lost, 1, __ATOMIC_RELAXED);
        dwell_close_journal();
    }
    return writer.slot;
}

void dwell_close_journal(void)
{
    dwell_leave_journal();
    writer.is_busy = 0;
}

void dwell_count_loss(void)
{
    STORE(writer.slot->lost, writer.slot->lost + 1);
}

void dwell_append(const struct dwell_entry* entry)
{
    uint32_t count = writer.page != NULL ? LOAD(writer.page->count) : DWELL_JOURNAL_PAGE_ENTRIES;
    if (UNLIKELY(count >= DWELL_JOURNAL_PAGE_ENTRIES)) {
        const int index = take_bit(writer.journal->taken_pages, DWELL_JOURNAL_PAGES);
        if (index < 0) {
            dwell_count_loss();
            return;
        }
        STORE(*(writer.page != NULL ? &writer.page->next : &writer.slot->first_page), (uint32_t)index + 1);
        writer.page = &writer.journal->pages[index];
        count = 0;
    }
    writer.page->entries[count] = *entry;
    STORE(writer.page->count, count + 1);
}

void dwell_publish(struct dwell_entry* open, const struct dwell_entry* entry)
{
    struct dwell_entry unready = *entry;
    unready.begin = 0;
    STORE(open->begin, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    *open = unready;
    STORE(open->begin, entry->begin);
}

uint32_t dwell_new_site(void)
{
    return __atomic_add_fetch(&writer.journal->site_count, 1, __ATOMIC_RELAXED);
}

static void end_thread(void* unused)
{
    (void)unused;
    dwell_abandon_wait();
    dwell_free_sites();
    struct dwell_journal_slot* slot = writer.slot != NULL ? dwell_open_journal() : NULL;
    if (slot == NULL)
        return;
    STORE(slot->ended_at, dwell_ticks());
    writer.slot = NULL;
    writer.page = NULL;
    dwell_close_journal();
}

/* Handlers that were registered before ours let go of locks in the child while it still has the parent's
 * slot. */
static void before_fork(void)
{
    writer.was_busy = writer.is_busy;
    writer.is_busy = 1;
}

static void continue_in_parent(void)
{
    writer.is_busy = writer.was_busy;
}

static void continue_in_child(void)
{
    dwell_forget_queues();
    dwell_forget_team();
    dwell_forget_announcements();
    writer.slot = NULL;
    writer.page = NULL;
    writer.is_busy = 0;
}

void dwell_start_wrapping(void)
{
    dwell_count_first_objects();
    dwell_process.wraps = dwell_process.keeps_threads && pthread_key_create(&ending, end_thread) == 0 &&
                          pthread_atfork(before_fork, continue_in_parent, continue_in_child) == 0;
}
