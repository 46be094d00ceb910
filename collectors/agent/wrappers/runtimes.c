/* A process can hold several runtimes, each seen only by the libraries that brought it: Python's wheels do
 * that. A call to the wrong one would give wrong results, so this follows the loader's rules. */
#include "runtimes.h"

#include "dynamic.h"

#include <dlfcn.h>
#include <errno.h>

enum { MOST_RUNTIMES = 16 };

#define ONE_NAME(name, ...) #name,
#define TWO_NAMES(first, second, ...) #first, #second,
#define THREE_NAMES(first, second, third) #first, #second, #third,
static const char names[][48] = {GOMP_FUNCTIONS(ONE_NAME, TWO_NAMES, THREE_NAMES)};

const struct dwell_runtime* dwell_first_runtime;
static struct dwell_runtime* all_found;
static int first_object_count;

static __thread const struct dwell_runtime* last_used;

struct survey {
    uintptr_t address;
    int object_count;
    int is_past_agent;
    struct dwell_object caller;
    int count;
    int first_count; /* those that came with the program, and so are seen by all of it */
    struct dwell_object runtimes[MOST_RUNTIMES];
};

void dwell_count_first_objects(void)
{
    for (const struct link_map* object = _r_debug.r_map; object != NULL; object = object->l_next)
        ++first_object_count;
}

static int survey_object(struct dl_phdr_info* info, size_t size, void* data)
{
    (void)size;
    struct survey* survey = data;
    const struct dwell_object object = dwell_object_of(info);
    if (dwell_contains(&object, survey->address))
        survey->caller = object;
    if (survey->is_past_agent && survey->count < MOST_RUNTIMES &&
        (dwell_find_export(&object, "GOMP_barrier") != NULL ||
         dwell_find_export(&object, "GOMP_parallel") != NULL)) {
        survey->runtimes[survey->count++] = object;
        survey->first_count += survey->object_count < first_object_count;
    }
    survey->is_past_agent |= dwell_contains(&object, (uintptr_t)&all_found);
    ++survey->object_count;
    return 0;
}

static const struct dwell_object* runtime_at(const struct survey* survey, uintptr_t address)
{
    for (int index = 0; index < survey->count; ++index) {
        if (dwell_contains(&survey->runtimes[index], address))
            return &survey->runtimes[index];
    }
    return NULL;
}

static const struct dwell_object*
first_that(const struct survey* survey, int (*holds)(const struct dwell_object*, const struct dwell_object*))
{
    for (int index = 0; index < survey->count; ++index) {
        if (holds(&survey->caller, &survey->runtimes[index]))
            return &survey->runtimes[index];
    }
    return NULL;
}

/* NULL if the caller has nothing to do with any. */
static const struct dwell_object* choose(const struct survey* survey)
{
    if (survey->first_count > 0)
        return survey->runtimes;
    const struct dwell_object* chosen = runtime_at(survey, survey->address);
    if (chosen == NULL)
        chosen = first_that(survey, dwell_is_bound_to);
    if (chosen != NULL)
        return chosen;
    chosen = first_that(survey, dwell_needs);
    if (chosen == NULL || survey->count == 1)
        return chosen;
    /* Nothing is bound yet, and one that was loaded with RTLD_GLOBAL will come first. Only dlsym knows which.
     */
    const struct dwell_object* global = runtime_at(survey, (uintptr_t)dlsym(RTLD_NEXT, "GOMP_barrier"));
    if (global == NULL)
        dlerror();
    return global != NULL ? global : chosen;
}

static void* find_function(const struct survey* survey, const struct dwell_object* chosen, const char* name)
{
    void* function = chosen != NULL && survey->first_count == 0 ? dwell_find_export(chosen, name) : NULL;
    for (int index = 0; function == NULL && index < survey->count; ++index)
        function = dwell_find_export(&survey->runtimes[index], name);
    return function;
}

static struct dwell_runtime* find_known(uintptr_t address)
{
    struct dwell_runtime* runtime = LOAD(all_found);
    while (runtime != NULL && (address < runtime->begin || address >= runtime->end))
        runtime = runtime->next;
    return runtime;
}

/* Threads that do this at once for the same code write the same. */
static __attribute__((noinline)) const struct dwell_runtime* look_for(uintptr_t address)
{
    static struct dwell_runtime last_resort;
    const int saved_errno = errno;
    dwell_start();
    const uint64_t unload_count = LOAD(dwell_unload_count);
    struct survey survey = {.address = address, .caller = {.begin = address, .end = address + 1}};
    dl_iterate_phdr(survey_object, &survey);
    const struct dwell_object* chosen = choose(&survey);

    struct dwell_runtime* runtime = find_known(address);
    const int is_new =
        runtime == NULL || runtime->begin != survey.caller.begin || runtime->end != survey.caller.end;
    if (is_new)
        runtime = dwell_map(sizeof *runtime);
    if (runtime == NULL)
        runtime = &last_resort;
    for (int index = 0; index < DWELL_GOMP_FUNCTION_COUNT; ++index)
        runtime->functions[index] = find_function(&survey, chosen, names[index]);
    const struct dwell_object* used = runtime_at(&survey, (uintptr_t)runtime->functions[index_GOMP_barrier]);
    runtime->is_llvm = used != NULL && dwell_find_export(used, "__kmpc_fork_call") != NULL;
#define FIND_WORD(enter, leave, ...)                                                                         \
    runtime->words[index_##enter] = runtime->words[index_##leave] =                                          \
        dwell_word_taken_by(runtime->functions[index_##enter]);
    GOMP_SECTIONS(FIND_WORD)
    runtime->is_guess = chosen == NULL;
    runtime->begin = survey.caller.begin;
    runtime->end = survey.caller.end;
    STORE(runtime->unload_count, unload_count);
    if (is_new && runtime != &last_resort) {
        for (runtime->next = LOAD(all_found); !SWAP_IF(all_found, runtime->next, runtime);) {
        }
    }
    if (survey.first_count > 0)
        STORE(dwell_first_runtime, runtime);
    errno = saved_errno;
    return runtime;
}

static int serves(const struct dwell_runtime* runtime, enum dwell_gomp_function wanted)
{
    return runtime != NULL && LOAD(runtime->unload_count) == LOAD(dwell_unload_count) &&
           runtime->functions[wanted] != NULL;
}

static const struct dwell_runtime* runtime_seen_from(uintptr_t address, enum dwell_gomp_function wanted)
{
    if (serves(last_used, wanted) && address >= last_used->begin && address < last_used->end)
        return last_used;
    const struct dwell_runtime* runtime = find_known(address);
    return serves(runtime, wanted) ? runtime : look_for(address);
}

const struct dwell_runtime* dwell_find_runtime(uintptr_t caller, enum dwell_gomp_function wanted)
{
    const struct dwell_runtime* runtime = runtime_seen_from(caller, wanted);
    if (runtime->is_guess && dwell_member.outlined != 0)
        runtime = runtime_seen_from(dwell_member.outlined, wanted);
    if (runtime->is_guess && serves(last_used, wanted))
        return last_used;
    return last_used = runtime;
}
