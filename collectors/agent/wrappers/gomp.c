/* GCC's libgomp tells no tool what it does, so the calls that GCC compiles OpenMP into are wrapped. All their
 * arguments and results are integers, which are passed on as whole registers. */
#include "acquire.h"
#include "runtimes.h"

enum { TASKLOOP_WITHOUT_GROUP = 1 << 11 };

#define WRAPPER(name, version, ...)                                                                          \
    EXPORT_AS(wrapped_##name, #name "@" version);                                                            \
    EXPORT long wrapped_##name(__VA_ARGS__)
#define RUNTIME_OF(name, caller) dwell_runtime_of((uintptr_t)(caller), index_##name)
#define CALLERS_RUNTIME(name) RUNTIME_OF(name, __builtin_return_address(0))
#define REAL(name) ((__typeof__(&wrapped_##name))runtime->functions[index_##name])

#define PARAMETERS_1 long a
#define PARAMETERS_2 PARAMETERS_1, long b
#define PARAMETERS_3 PARAMETERS_2, long c
#define PARAMETERS_4 PARAMETERS_3, long d
#define PARAMETERS_5 PARAMETERS_4, long e
#define ARGUMENTS_1 a
#define ARGUMENTS_2 a, b
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_4 a, b, c, d
#define ARGUMENTS_5 a, b, c, d, e

static int is_watched(const struct dwell_runtime* runtime)
{
    return !runtime->is_llvm && dwell_is_wrapping();
}

/* A team of one is what `if (0)` compiles to, for work that is too small to be worth even that much. */
#define WRAP_REGION(name, version, count)                                                                    \
    WRAPPER(name, version, dwell_outlined function, void* data, unsigned threads, PARAMETERS_##count)        \
    {                                                                                                        \
        const struct dwell_runtime* runtime = RUNTIME_OF(name, function);                                    \
        const dwell_outlined stub =                                                                          \
            threads != 1 && is_watched(runtime) ? dwell_wrap_region(function) : NULL;                        \
        if (stub == NULL)                                                                                    \
            return REAL(name)(function, data, threads, ARGUMENTS_##count);                                   \
        const int depth = dwell_member.depth;                                                                \
        dwell_turn(depth, DWELL_PARALLEL, (uintptr_t)function, DWELL_TEAM_START);                            \
        const long result = REAL(name)(stub, data, threads, ARGUMENTS_##count);                              \
        dwell_turn(depth, DWELL_NO_TOPIC, 0, DWELL_NO_TOPIC);                                                \
        return result;                                                                                       \
    }
GOMP_REGIONS(WRAP_REGION)

/* Before GCC 4.9 the leader called the function itself, between a start and an end. */
#define WRAP_REGION_START(name, version, count)                                                              \
    WRAPPER(name, version, dwell_outlined function, void* data, unsigned threads, PARAMETERS_##count)        \
    {                                                                                                        \
        const struct dwell_runtime* runtime = RUNTIME_OF(name, function);                                    \
        if (!is_watched(runtime))                                                                            \
            return REAL(name)(function, data, threads, ARGUMENTS_##count);                                   \
        const dwell_outlined stub = dwell_wrap_region(function);                                             \
        dwell_turn(dwell_member.depth, DWELL_PARALLEL, (uintptr_t)function, DWELL_TEAM_START);               \
        REAL(name)(stub != NULL ? stub : function, data, threads, ARGUMENTS_##count);                        \
        dwell_turn(dwell_member.depth, DWELL_NO_TOPIC, 0, DWELL_NO_TOPIC);                                   \
        return 0;                                                                                            \
    }
GOMP_REGION_STARTS(WRAP_REGION_START)

WRAPPER(GOMP_parallel_end, "GOMP_1.0", void)
{
    const struct dwell_runtime* runtime = CALLERS_RUNTIME(GOMP_parallel_end);
    const int depth = dwell_member.depth;
    if (!is_watched(runtime) || depth == 0)
        return REAL(GOMP_parallel_end)();
    dwell_turn(depth, DWELL_BARRIER, 0, DWELL_BARRIER);
    REAL(GOMP_parallel_end)();
    dwell_turn(depth - 1, DWELL_NO_TOPIC, 0, DWELL_NO_TOPIC);
    return 0;
}

/* Outside a region there is nobody to wait for. */
static int may_wait(const struct dwell_runtime* runtime)
{
    return (dwell_member.depth > 0 || dwell_member.outlined != 0) && is_watched(runtime);
}

static void begin_wait(enum dwell_topic reason)
{
    if (reason == DWELL_BARRIER)
        dwell_turn(dwell_member.depth, reason, 0, reason);
    else
        dwell_set_idle(reason);
}

static void end_wait(enum dwell_topic reason)
{
    if (reason == DWELL_BARRIER)
        dwell_turn(dwell_member.depth - 1, DWELL_NO_TOPIC, 0, DWELL_NO_TOPIC);
    else
        dwell_set_idle(DWELL_NO_TOPIC);
}

#define WRAP_WAIT(name, version, reason)                                                                     \
    WRAPPER(name, version, long argument)                                                                    \
    {                                                                                                        \
        const struct dwell_runtime* runtime = CALLERS_RUNTIME(name);                                         \
        if (!may_wait(runtime))                                                                              \
            return REAL(name)(argument);                                                                     \
        begin_wait(reason);                                                                                  \
        const long result = REAL(name)(argument);                                                            \
        end_wait(reason);                                                                                    \
        return result;                                                                                       \
    }
GOMP_WAITS(WRAP_WAIT)

static dwell_outlined task_for(const struct dwell_runtime* runtime, dwell_outlined function)
{
    const dwell_outlined stub = may_wait(runtime) ? dwell_wrap_task(function) : NULL;
    return stub != NULL ? stub : function;
}

/* Older compilers pass fewer arguments, and their flags keep libgomp from reading the rest. */
WRAPPER(GOMP_task, "GOMP_2.0", dwell_outlined function, PARAMETERS_5, long flags, long depend, long priority,
        long detach)
{
    const struct dwell_runtime* runtime = RUNTIME_OF(GOMP_task, function);
    return REAL(GOMP_task)(task_for(runtime, function), ARGUMENTS_5, flags, depend, priority, detach);
}

#define WRAP_TASKLOOP(name)                                                                                  \
    WRAPPER(name, "GOMP_4.5", dwell_outlined function, PARAMETERS_4, long flags, long count, long priority,  \
            long start, long end, long step)                                                                 \
    {                                                                                                        \
        const struct dwell_runtime* runtime = RUNTIME_OF(name, function);                                    \
        const dwell_outlined task = task_for(runtime, function);                                             \
        if (task == function || (flags & TASKLOOP_WITHOUT_GROUP) != 0)                                       \
            return REAL(name)(task, ARGUMENTS_4, flags, count, priority, start, end, step);                  \
        begin_wait(DWELL_TASK_WAIT);                                                                         \
        REAL(name)(task, ARGUMENTS_4, flags, count, priority, start, end, step);                             \
        end_wait(DWELL_TASK_WAIT);                                                                           \
        return 0;                                                                                            \
    }
WRAP_TASKLOOP(GOMP_taskloop)
WRAP_TASKLOOP(GOMP_taskloop_ull)

/* A function often ends by letting go, and then our caller is its caller, who may know another runtime. */
static inline const struct dwell_runtime* runtime_holding(uintptr_t lock, void* caller,
                                                          enum dwell_gomp_function wanted)
{
    const struct dwell_taken* taken = dwell_taken_of(lock);
    return LOAD(dwell_first_runtime) == NULL && taken->lock == lock && taken->runtime != NULL
               ? taken->runtime
               : dwell_runtime_of((uintptr_t)caller, wanted);
}

#define NOTE_RUNTIME(lock) (NOTE_TAKEN(lock), dwell_taken_of((uintptr_t)(lock))->runtime = runtime)

/* Taking a free lock is all that most calls do. So that has a wrapper with few registers to save, which
 * leaves any other case to a function of its own. Both see the same caller, since the one jumps to the other.
 */
#define WRAP_TAKING(name, version, lock, is_taken)                                                           \
    static __attribute__((noinline)) long wait_in_##name(uintptr_t argument);                                \
    WRAPPER(name, version, uintptr_t argument)                                                               \
    {                                                                                                        \
        const struct dwell_runtime* runtime = LOAD(dwell_first_runtime);                                     \
        if (UNLIKELY(runtime == NULL || runtime->is_llvm || !(is_taken)))                                    \
            return wait_in_##name(argument);                                                                 \
        NOTE_TAKEN(lock);                                                                                    \
        return 0;                                                                                            \
    }                                                                                                        \
    static long wait_in_##name(uintptr_t argument)

static inline int try_word(int* word, uintptr_t argument)
{
    int free = 0;
    return word != NULL && SWAP_IF(*(word == DWELL_WORD_IN_ARGUMENT ? (int*)argument : word), free, 1);
}

#define WRAP_SECTION(enter, leave, topic, lock)                                                              \
    WRAP_TAKING(enter, "GOMP_1.0", lock, try_word(runtime->words[index_##enter], argument))                  \
    {                                                                                                        \
        const struct dwell_runtime* runtime = CALLERS_RUNTIME(enter);                                        \
        NOTE_RUNTIME(lock);                                                                                  \
        if (runtime->is_llvm)                                                                                \
            return REAL(enter)(argument);                                                                    \
        if (runtime->words[index_##enter] == NULL) {                                                         \
            dwell_queue_up(topic, lock, 0, CALLER);                                                          \
            REAL(enter)(argument);                                                                           \
            dwell_reach_front();                                                                             \
            return 0;                                                                                        \
        }                                                                                                    \
        ACQUIRE(topic, lock, NULL, try_word(runtime->words[index_##enter], argument),                        \
                (int)REAL(enter)(argument), 1);                                                              \
    }                                                                                                        \
    WRAPPER(leave, "GOMP_1.0", uintptr_t argument)                                                           \
    {                                                                                                        \
        const struct dwell_runtime* runtime =                                                                \
            runtime_holding(lock, __builtin_return_address(0), index_##leave);                               \
        if (runtime->words[index_##leave] != NULL)                                                           \
            BEFORE_RELEASE(lock);                                                                            \
        else if (!runtime->is_llvm)                                                                          \
            dwell_dequeue(lock, CALLER);                                                                     \
        return REAL(leave)(argument);                                                                        \
    }
GOMP_SECTIONS(WRAP_SECTION)

#define TRY_LOCK(test) ((int (*)(uintptr_t))runtime->functions[index_##test])(argument)
#define WRAP_LOCK(set, unset, test)                                                                          \
    WRAP_TAKING(set, "OMP_3.0", argument, runtime->functions[index_##test] != NULL && TRY_LOCK(test))        \
    {                                                                                                        \
        const struct dwell_runtime* runtime = CALLERS_RUNTIME(set);                                          \
        NOTE_RUNTIME(argument);                                                                              \
        if (runtime->is_llvm)                                                                                \
            return REAL(set)(argument);                                                                      \
        ACQUIRE(DWELL_OMP_LOCK, argument, NULL, TRY_LOCK(test), (int)REAL(set)(argument), 1);                \
    }                                                                                                        \
    WRAPPER(unset, "OMP_3.0", uintptr_t lock)                                                                \
    {                                                                                                        \
        const struct dwell_runtime* runtime =                                                                \
            runtime_holding(lock, __builtin_return_address(0), index_##unset);                               \
        if (!runtime->is_llvm)                                                                               \
            BEFORE_RELEASE(lock);                                                                            \
        return REAL(unset)(lock);                                                                            \
    }
GOMP_LOCKS(WRAP_LOCK)
