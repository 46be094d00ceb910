/* Samples each thread with a timer on its own CPU clock. The kernel looks at such timers once a tick, and
 * sends the signal on the way back to the program, so it interrupts no system call. */
#include "agent.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <ucontext.h>

/* More than the handler takes. */
enum { HANDLER_STACK = 1024 };

struct dwell_action dwell_other_action;

#ifdef __x86_64__
/* The bytes by which unwinders know a signal frame. On arm64 the kernel has its own. */
void dwell_return_from_signal(void) __attribute__((visibility("hidden")));
__asm__(".text\nnop\ndwell_return_from_signal:\nmovq $15, %rax\nsyscall");
#define RESTORER                                                                                             \
    .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | 0x04000000, .restorer = dwell_return_from_signal
#else
#define RESTORER .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART
#endif

int dwell_has_timers(void)
{
    return LOAD(dwell_process.is_on) && dwell_process.keeps_threads &&
           (dwell_process.settings.flags & DWELL_AGENT_TIMERS) != 0;
}

static __attribute__((noinline)) long count_sleeps(void)
{
    struct rusage usage = {0};
    KERNEL(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static __attribute__((noinline)) void take_sample(const ucontext_t* context)
{
    dwell_notice_held_signals(context);
    if (!dwell_is_recording()) {
        dwell_stop_timer();
        return;
    }
    const long sleep_count = count_sleeps();
    struct dwell_agent_sample sample = {.weight = dwell_thread.unsent_weight,
                                        .stayed_awake = sleep_count == dwell_thread.sleep_count};
    KERNEL(SYS_prctl, PR_GET_NAME, sample.thread_name);
    const enum dwell_outcome outcome =
        dwell_send_stack(DWELL_AGENT_SAMPLE, &sample, sizeof sample, &context->uc_mcontext);
    if (outcome != DWELL_TRY_LATER)
        dwell_thread.unsent_weight = 0;
    if (outcome == DWELL_SENT)
        dwell_thread.sleep_count = sleep_count;
    if (outcome == DWELL_NO_ROOM)
        dwell_count_lost_sample();
}

static __attribute__((noinline)) void pass_on(siginfo_t* info, void* context)
{
    void* const handler = (void*)LOAD(dwell_other_action.handler);
    if (handler == (void*)SIG_DFL) {
        KERNEL(SYS_rt_sigaction, DWELL_SIGNAL, &dwell_other_action, NULL, sizeof(uint64_t));
        KERNEL(SYS_tkill, KERNEL(SYS_gettid), DWELL_SIGNAL);
    } else if (handler != (void*)SIG_IGN) {
        dwell_other_action.handler(DWELL_SIGNAL, info, context);
    }
}

static void handle_signal(int number, siginfo_t* info, void* context)
{
    (void)number;
    const ucontext_t* interrupted = context;
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &dwell_other_action) {
        pass_on(info, context);
    } else if (LOAD(dwell_process.is_on) &&
               (uintptr_t)__builtin_dwarf_cfa() - (uintptr_t)interrupted->uc_stack.ss_sp >= HANDLER_STACK) {
        dwell_thread.unsent_weight += (1L + info->si_overrun) * dwell_process.settings.timer_period;
        take_sample(interrupted);
    }
}

/* Every signal is blocked meanwhile, or a handler of the program could find itself on our stack. */
void dwell_claim_signal(void)
{
    static const struct dwell_action ours = {.handler = handle_signal, RESTORER, .mask = ~0UL};
    /* glibc installs its handler once, with the first thread. */
    static int is_settled;
    struct dwell_action current;
    if (!dwell_has_timers() || LOAD(is_settled) ||
        KERNEL(SYS_rt_sigaction, DWELL_SIGNAL, NULL, &current, sizeof current.mask) != 0 ||
        current.handler == handle_signal)
        return;
    dwell_other_action = current;
    KERNEL(SYS_rt_sigaction, DWELL_SIGNAL, &ours, NULL, sizeof ours.mask);
    STORE(is_settled, (current.flags & SA_SIGINFO) != 0);
}

void dwell_start_timer(void)
{
    if (!dwell_has_timers() || dwell_thread.signal_stack.ss_sp == NULL)
        return;
    stack_t stack = {0};
    KERNEL(SYS_sigaltstack, NULL, &stack);
    if (!dwell_fits_signal(&stack)) {
        dwell_send_absence(DWELL_AGENT_SMALL_SIGNAL_STACK, NULL);
        return;
    }
    struct sigevent event = {.sigev_value.sival_ptr = &dwell_other_action,
                             .sigev_signo = DWELL_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = dwell_thread.tid;
    if (KERNEL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &dwell_thread.timer) != 0) {
        dwell_send_absence(DWELL_AGENT_NO_TIMER, NULL);
        return;
    }
    dwell_thread.has_timer = 1;
    const int64_t nanos = dwell_process.settings.timer_period;
    const struct timespec period = {nanos / 1000000000, nanos % 1000000000};
    const struct itimerspec schedule = {period, period};
    KERNEL(SYS_timer_settime, dwell_thread.timer, 0, &schedule);
}

void dwell_stop_timer(void)
{
    if (dwell_thread.has_timer && dwell_is_own_process() &&
        __atomic_exchange_n(&dwell_thread.has_timer, 0, __ATOMIC_RELAXED))
        KERNEL(SYS_timer_delete, dwell_thread.timer);
}

/* These can make glibc start the first thread by itself. None has more than four arguments, all integers. */
#define MAY_START_THREAD(name)                                                                               \
    WRAPS(name);                                                                                             \
    EXPORT int wrap_##name(long a, long b, long c, long d) __asm__(#name);                                   \
    int wrap_##name(long a, long b, long c, long d)                                                          \
    {                                                                                                        \
        const int result = ((__typeof__(&wrap_##name))FIND_NEXT(name))(a, b, c, d);                          \
        dwell_claim_signal();                                                                                \
        return result;                                                                                       \
    }

MAY_START_THREAD(timer_create)
MAY_START_THREAD(mq_notify)
MAY_START_THREAD(aio_read)
MAY_START_THREAD(aio_read64)
MAY_START_THREAD(aio_write)
MAY_START_THREAD(aio_write64)
MAY_START_THREAD(getaddrinfo_a)
