/* Tracy's C macros, recorded by Dwell. Colours, call-stack depths, images and fibers are dropped.
 * SPDX-License-Identifier: MIT */
#ifndef DWELL_TRACY_C_H
#define DWELL_TRACY_C_H

#include "../common/TracyBase.h"
#include "../common/TracyBindings.h"

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

struct __tracy_lockable_context_data {
    uint32_t name;
};
typedef struct __tracy_lockable_context_data* TracyCLockCtx;
typedef TracyCLockCtx TracyCSharedLockCtx;

/* Unlike a bare 0, it may stand as a statement. */
DWELL_INLINE_ int dwell_tracy_zero_(void)
{
    return 0;
}

#ifdef DWELL_TRACY_ON_

DWELL_INLINE_ void dwell_tracy_close_(TracyCZoneCtx context)
{
    if (__builtin_expect(context.id != 0, 0))
        dwell_zone_close(context.id);
}

DWELL_INLINE_ void dwell_tracy_name_lock_(TracyCLockCtx lock, const char* name, size_t size)
{
    if (lock)
        __atomic_store_n(&lock->name, dwell_passing_name(name, size), __ATOMIC_RELAXED);
}

DWELL_INLINE_ TracyCLockCtx dwell_tracy_new_lock_(const char* name)
{
    TracyCLockCtx lock = DWELL_CAST_(TracyCLockCtx, __builtin_malloc(sizeof *lock));
    dwell_tracy_name_lock_(lock, name, __builtin_strlen(name));
    return lock;
}

DWELL_INLINE_ void dwell_tracy_lock_event_(TracyCLockCtx lock, enum dwell_lock_event event, int is_shared)
{
    if (DWELL_RECORDING_ && lock)
        dwell_lock_event(__atomic_load_n(&lock->name, __ATOMIC_RELAXED), lock, event, is_shared);
}

#endif

/* Callers write these with a semicolon or without, so each brings its own. */
#define DWELL_TRACY_DO_(expression) DWELL_TRACY_(expression;)

#define TracyCZoneNC(context, name, color, active)                                                           \
    DWELL_TRACY_DO_(__attribute__((unused)) TracyCZoneCtx context = dwell_tracy_context_(                    \
                        DWELL_TRACY_OPEN_(name, color, active, __builtin_frame_address(0))))
#define TracyCZone(context, active) TracyCZoneNC(context, NULL, 0, active)
#define TracyCZoneN(context, name, active) TracyCZoneNC(context, name, 0, active)
#define TracyCZoneC(context, color, active) TracyCZoneNC(context, NULL, color, active)
#define TracyCZoneS(context, depth, active) TracyCZoneNC(context, NULL, 0, active)
#define TracyCZoneNS(context, name, depth, active) TracyCZoneNC(context, name, 0, active)
#define TracyCZoneCS(context, color, depth, active) TracyCZoneNC(context, NULL, color, active)
#define TracyCZoneNCS(context, name, color, depth, active) TracyCZoneNC(context, name, color, active)
#define TracyCZoneEnd(context) DWELL_TRACY_DO_(dwell_tracy_close_(context))

#define TracyCZoneText(context, text, size) DWELL_TRACY_DO_(dwell_zone_add_text((context).id, text, size))
#define TracyCZoneName(context, text, size) DWELL_TRACY_DO_(dwell_zone_rename((context).id, text, size))
#define TracyCZoneTextF(context, ...)                                                                        \
    DWELL_TRACY_DO_(dwell_tracy_format_(dwell_zone_add_text, (context).id, __VA_ARGS__))
#define TracyCZoneNameF(context, ...)                                                                        \
    DWELL_TRACY_DO_(dwell_tracy_format_(dwell_zone_rename, (context).id, __VA_ARGS__))
#define TracyCZoneValue(context, value)                                                                      \
    DWELL_TRACY_DO_(dwell_zone_set_value((context).id, DWELL_CAST_(int64_t, value)))
#define TracyCZoneColor(context, color) DWELL_TRACY_DO_(((void)(context), (void)(color)))

#define TracyCFrameMark DWELL_TRACY_DO_(DWELL_FRAME("frame"))
#define TracyCFrameMarkNamed(name) DWELL_TRACY_DO_(DWELL_TRACY_FRAME_(dwell_frame, name))
#define TracyCFrameMarkStart(name) DWELL_TRACY_DO_(DWELL_TRACY_FRAME_(dwell_frame_start, name))
#define TracyCFrameMarkEnd(name) DWELL_TRACY_DO_(DWELL_TRACY_FRAME_(dwell_frame_end, name))
#define TracyCFrameImage(image, width, height, offset, flip)                                                 \
    DWELL_TRACY_DO_(DWELL_TRACY_IMAGE_(image, width, height, offset, flip))

#define TracyCPlot(name, value) DWELL_TRACY_DO_(DWELL_PLOT(name, value))
#define TracyCPlotF(name, value) TracyCPlot(name, DWELL_CAST_(float, value))
#define TracyCPlotI(name, value) TracyCPlot(name, DWELL_CAST_(int64_t, value))
#define TracyCPlotConfig(...) DWELL_TRACY_DO_(DWELL_TRACY_PLOT_FORMAT_(__VA_ARGS__, 0))

#define TracyCMessageC(text, size, color) DWELL_TRACY_DO_(DWELL_TRACY_MESSAGE_(text, size, color))
#define TracyCMessageLC(text, color) DWELL_TRACY_DO_(DWELL_TRACY_LITERAL_(text, color))
#define TracyCMessage(text, size) TracyCMessageC(text, size, 0)
#define TracyCMessageL(text) TracyCMessageLC(text, 0)
#define TracyCMessageS(text, size, depth) TracyCMessage(text, size)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageCS(text, size, color, depth) TracyCMessageC(text, size, color)
#define TracyCMessageLCS(text, color, depth) TracyCMessageLC(text, color)
#define TracyCAppInfo(text, size) TracyCMessage(text, size)

#define TracyCAlloc(address, size) DWELL_TRACY_DO_(DWELL_TRACY_ALLOC_(address, size))
#define TracyCFree(address) DWELL_TRACY_DO_(DWELL_TRACY_FREE_(address))
#define TracyCAllocN(address, size, pool) DWELL_TRACY_DO_(DWELL_TRACY_POOL_ALLOC_(address, size, pool))
#define TracyCFreeN(address, pool) DWELL_TRACY_DO_(DWELL_TRACY_POOL_FREE_(address, pool))
#define TracyCMemoryDiscard(pool) DWELL_TRACY_DO_(DWELL_TRACY_DISCARD_(pool))
#define TracyCMemoryDiscardS(pool, depth) TracyCMemoryDiscard(pool)
#define TracyCAllocS(address, size, depth) TracyCAlloc(address, size)
#define TracyCFreeS(address, depth) TracyCFree(address)
#define TracyCAllocNS(address, size, depth, pool) TracyCAllocN(address, size, pool)
#define TracyCFreeNS(address, depth, pool) TracyCFreeN(address, pool)
#define TracyCSecureAlloc(address, size) TracyCAlloc(address, size)
#define TracyCSecureFree(address) TracyCFree(address)
#define TracyCSecureAllocN(address, size, pool) TracyCAllocN(address, size, pool)
#define TracyCSecureFreeN(address, pool) TracyCFreeN(address, pool)
#define TracyCSecureAllocS(address, size, depth) TracyCAlloc(address, size)
#define TracyCSecureFreeS(address, depth) TracyCFree(address)
#define TracyCSecureAllocNS(address, size, depth, pool) TracyCAllocN(address, size, pool)
#define TracyCSecureFreeNS(address, depth, pool) TracyCFreeN(address, pool)

#define TracyCLockAnnounce(lock) DWELL_TRACY_DO_((lock) = dwell_tracy_new_lock_(#lock))
#define TracyCLockTerminate(lock) DWELL_TRACY_DO_(__builtin_free(lock))
#define TracyCLockMark(lock) DWELL_TRACY_DO_((void)(lock))
#define TracyCLockCustomName(lock, text, size) DWELL_TRACY_DO_(dwell_tracy_name_lock_(lock, text, size))
#define TracyCLockBeforeLock(lock) DWELL_TRACY_DO_(dwell_tracy_lock_event_(lock, DWELL_LOCK_WAITING, 0))
#define TracyCLockAfterLock(lock) DWELL_TRACY_DO_(dwell_tracy_lock_event_(lock, DWELL_LOCK_ACQUIRED, 0))
#define TracyCLockAfterUnlock(lock) DWELL_TRACY_DO_(dwell_tracy_lock_event_(lock, DWELL_LOCK_RELEASED, 0))
#define TracyCLockAfterTryLock(lock, acquired)                                                               \
    DWELL_TRACY_DO_((acquired) ? dwell_tracy_lock_event_(lock, DWELL_LOCK_TAKEN_AT_ONCE, 0) : (void)0)
#define TracyCSharedLockAnnounce(lock) TracyCLockAnnounce(lock)
#define TracyCSharedLockTerminate(lock) TracyCLockTerminate(lock)
#define TracyCSharedLockMark(lock) TracyCLockMark(lock)
#define TracyCSharedLockCustomName(lock, text, size) TracyCLockCustomName(lock, text, size)
#define TracyCSharedLockBeforeLock(lock) TracyCLockBeforeLock(lock)
#define TracyCSharedLockAfterLock(lock) TracyCLockAfterLock(lock)
#define TracyCSharedLockAfterUnlock(lock) TracyCLockAfterUnlock(lock)
#define TracyCSharedLockAfterTryLock(lock, acquired) TracyCLockAfterTryLock(lock, acquired)
#define TracyCSharedLockBeforeSharedLock(lock)                                                               \
    DWELL_TRACY_DO_(dwell_tracy_lock_event_(lock, DWELL_LOCK_WAITING, 1))
#define TracyCSharedLockAfterSharedLock(lock)                                                                \
    DWELL_TRACY_DO_(dwell_tracy_lock_event_(lock, DWELL_LOCK_ACQUIRED, 1))
#define TracyCSharedLockAfterSharedUnlock(lock)                                                              \
    DWELL_TRACY_DO_(dwell_tracy_lock_event_(lock, DWELL_LOCK_RELEASED, 1))
#define TracyCSharedLockAfterTrySharedLock(lock, acquired)                                                   \
    DWELL_TRACY_DO_((acquired) ? dwell_tracy_lock_event_(lock, DWELL_LOCK_TAKEN_AT_ONCE, 1) : (void)0)

#define TracyCSetThreadName(name) dwell_tracy_name_thread_(name);
#define TracyCIsConnected DWELL_TRACY_OR_(dwell_has_recorder(), 0)
#define TracyCIsStarted DWELL_TRACY_OR_(1, 0)
#define TracyCFiberEnter(name) DWELL_TRACY_DO_((void)(name))
#define TracyCFiberLeave DWELL_TRACY_DO_((void)0)
#define TracyCBeginSamplingProfiling() dwell_tracy_zero_()
#define TracyCEndSamplingProfiling() DWELL_TRACY_DO_((void)0)

#endif
