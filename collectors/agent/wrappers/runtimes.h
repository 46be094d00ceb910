/* Finds the OpenMP functions that a caller would have reached without the agent. */
#ifndef DWELL_AGENT_RUNTIMES_H
#define DWELL_AGENT_RUNTIMES_H

#include "wrappers.h"

/* Each list calls X(NAME, VERSION, ...). Those of regions add how many arguments follow the size of the team.
 */
#define GOMP_REGIONS(X)                                                                                      \
    X(GOMP_parallel, "GOMP_4.0", 1)                                                                          \
    X(GOMP_parallel_reductions, "GOMP_5.0", 1)                                                               \
    X(GOMP_parallel_sections, "GOMP_4.0", 2)                                                                 \
    X(GOMP_parallel_loop_static, "GOMP_4.0", 5)                                                              \
    X(GOMP_parallel_loop_dynamic, "GOMP_4.0", 5)                                                             \
    X(GOMP_parallel_loop_guided, "GOMP_4.0", 5)                                                              \
    X(GOMP_parallel_loop_runtime, "GOMP_4.0", 4)                                                             \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5", 5)                                                \
    X(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5", 5)                                                 \
    X(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0", 4)                                                \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0", 4)

#define GOMP_REGION_STARTS(X)                                                                                \
    X(GOMP_parallel_start, "GOMP_1.0", 1)                                                                    \
    X(GOMP_parallel_sections_start, "GOMP_1.0", 1)                                                           \
    X(GOMP_parallel_loop_static_start, "GOMP_1.0", 4)                                                        \
    X(GOMP_parallel_loop_dynamic_start, "GOMP_1.0", 4)                                                       \
    X(GOMP_parallel_loop_guided_start, "GOMP_1.0", 4)                                                        \
    X(GOMP_parallel_loop_runtime_start, "GOMP_1.0", 3)

#define GOMP_WAITS(X)                                                                                        \
    X(GOMP_barrier, "GOMP_1.0", DWELL_BARRIER)                                                               \
    X(GOMP_barrier_cancel, "GOMP_4.0", DWELL_BARRIER)                                                        \
    X(GOMP_loop_end, "GOMP_1.0", DWELL_BARRIER)                                                              \
    X(GOMP_loop_end_cancel, "GOMP_4.0", DWELL_BARRIER)                                                       \
    X(GOMP_sections_end, "GOMP_1.0", DWELL_BARRIER)                                                          \
    X(GOMP_sections_end_cancel, "GOMP_4.0", DWELL_BARRIER)                                                   \
    X(GOMP_single_copy_start, "GOMP_1.0", DWELL_BARRIER)                                                     \
    X(GOMP_single_copy_end, "GOMP_1.0", DWELL_BARRIER)                                                       \
    X(GOMP_workshare_task_reduction_unregister, "GOMP_5.0", DWELL_BARRIER)                                   \
    X(GOMP_taskwait, "GOMP_2.0", DWELL_TASK_WAIT)                                                            \
    X(GOMP_taskwait_depend, "GOMP_5.0", DWELL_TASK_WAIT)                                                     \
    X(GOMP_taskgroup_end, "GOMP_4.0", DWELL_TASK_WAIT)                                                       \
    X(GOMP_ordered_start, "GOMP_1.0", DWELL_ORDERED)

/* These call X(SET, UNSET, ...). Fortran's end in an underscore. */
#define GOMP_SECTIONS(X)                                                                                     \
    X(GOMP_critical_start, GOMP_critical_end, DWELL_OMP_CRITICAL, DWELL_OMP_CRITICAL)                        \
    X(GOMP_critical_name_start, GOMP_critical_name_end, DWELL_OMP_CRITICAL, argument)                        \
    X(GOMP_atomic_start, GOMP_atomic_end, DWELL_OMP_ATOMIC, DWELL_OMP_ATOMIC)

#define GOMP_LOCKS(X)                                                                                        \
    X(omp_set_lock, omp_unset_lock, omp_test_lock)                                                           \
    X(omp_set_lock_, omp_unset_lock_, omp_test_lock_)                                                        \
    X(omp_set_nest_lock, omp_unset_nest_lock, omp_test_nest_lock)                                            \
    X(omp_set_nest_lock_, omp_unset_nest_lock_, omp_test_nest_lock_)

#define GOMP_FUNCTIONS(ONE, TWO, THREE)                                                                      \
    GOMP_REGIONS(ONE)                                                                                        \
    GOMP_REGION_STARTS(ONE)                                                                                  \
    GOMP_WAITS(ONE)                                                                                          \
    GOMP_SECTIONS(TWO)                                                                                       \
    GOMP_LOCKS(THREE)                                                                                        \
    ONE(GOMP_parallel_end, ) ONE(GOMP_task, ) ONE(GOMP_taskloop, ) ONE(GOMP_taskloop_ull, )

#define ONE_INDEX(name, ...) index_##name,
#define TWO_INDICES(first, second, ...) index_##first, index_##second,
#define THREE_INDICES(first, second, third) index_##first, index_##second, index_##third,
enum dwell_gomp_function { GOMP_FUNCTIONS(ONE_INDEX, TWO_INDICES, THREE_INDICES) DWELL_GOMP_FUNCTION_COUNT };

/* As the code in one range of addresses sees it. It is never freed. */
struct dwell_runtime {
    struct dwell_runtime* next;
    uintptr_t begin;
    uintptr_t end;
    uint64_t unload_count;
    int is_guess; /* that code does not use OpenMP, so a function that it called has jumped to ours */
    int is_llvm;  /* which reports through OMPT */
    void* functions[DWELL_GOMP_FUNCTION_COUNT];
    /* For both functions of a section: see dwell_word_taken_by. */
    int* words[DWELL_GOMP_FUNCTION_COUNT];
};

/* Set once it is known that the program started with a runtime, which then serves all of it. */
extern const struct dwell_runtime* dwell_first_runtime;

/* libgomp has no call that tries a critical section. Where the function that enters one can be seen to begin
 * by swapping a word from 0 to 1, doing the same is such a try. Returns that word, DWELL_WORD_IN_ARGUMENT, or
 * NULL for any other code. */
int* dwell_word_taken_by(const void* function);
#define DWELL_WORD_IN_ARGUMENT ((int*)1)

void dwell_count_first_objects(void);
const struct dwell_runtime* dwell_find_runtime(uintptr_t caller, enum dwell_gomp_function wanted);

static inline const struct dwell_runtime* dwell_runtime_of(uintptr_t caller, enum dwell_gomp_function wanted)
{
    const struct dwell_runtime* first = LOAD(dwell_first_runtime);
    return first != NULL && first->functions[wanted] != NULL ? first : dwell_find_runtime(caller, wanted);
}

#endif
