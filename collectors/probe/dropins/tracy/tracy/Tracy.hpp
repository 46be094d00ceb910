// Tracy's C++ macros, recorded by Dwell. Colours, call-stack depths, images, fibers, sections and parameters
// are dropped. SPDX-License-Identifier: MIT
#ifndef DWELL_TRACY_HPP
#define DWELL_TRACY_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"

namespace tracy {

struct SourceLocationData {
    const char* name;
    const char* function;
    const char* file;
    uint32_t line;
    uint32_t color;
};

enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };
enum class MessageSeverity : uint8_t { Trace, Debug, Info, Warning, Error, Fatal };

// The probe needs neither.
inline void StartupProfiler() {}
inline void ShutdownProfiler() {}

namespace detail {

template <typename... Arguments>
inline uint32_t drop(const Arguments&...)
{
    return 0;
}

} // namespace detail
} // namespace tracy

#ifdef DWELL_TRACY_ON_
#include "../common/TracyClasses.hpp"
#endif

// An inner scope's zone hides the outer one's on purpose.
#ifdef __clang__
#define DWELL_TRACY_MAY_SHADOW_ _Pragma("GCC diagnostic ignored \"-Wshadow-all\"")
#else
#define DWELL_TRACY_MAY_SHADOW_                                                                              \
    _Pragma("GCC diagnostic ignored \"-Wshadow\"")                                                           \
        _Pragma("GCC diagnostic ignored \"-Wshadow=compatible-local\"")
#endif
#define DWELL_TRACY_ZONE_(zone, id)                                                                          \
    DWELL_TRACY_(_Pragma("GCC diagnostic push")                                                              \
                     DWELL_TRACY_MAY_SHADOW_ ::tracy::ScopedZone zone(::tracy::detail::ZoneId{id});          \
                 _Pragma("GCC diagnostic pop"))

#define ZoneNamedNC(zone, name, color, active)                                                               \
    DWELL_TRACY_ZONE_(zone, DWELL_TRACY_OPEN_(name, color, active, nullptr))
#define ZoneNamed(zone, active) ZoneNamedNC(zone, nullptr, 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, nullptr, color, active)
#define ZoneNamedS(zone, depth, active) ZoneNamedNC(zone, nullptr, 0, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedNC(zone, nullptr, color, active)
#define ZoneNamedNCS(zone, name, color, depth, active) ZoneNamedNC(zone, name, color, active)

#define ZoneScopedNC(name, color) ZoneNamedNC(___tracy_scoped_zone, name, color, true)
#define ZoneScoped ZoneScopedNC(nullptr, 0)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC(nullptr, color)
#define ZoneScopedS(depth) ZoneScopedNC(nullptr, 0)
#define ZoneScopedNS(name, depth) ZoneScopedNC(name, 0)
#define ZoneScopedCS(color, depth) ZoneScopedNC(nullptr, color)
#define ZoneScopedNCS(name, color, depth) ZoneScopedNC(name, color)

#define ZoneTransientNC(zone, name, color, active)                                                           \
    DWELL_TRACY_ZONE_(zone, ((void)(color), ::tracy::detail::openPassing(name, SIZE_MAX, active)))
#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)
#define ZoneTransientS(zone, depth, active) ZoneTransient(zone, active)
#define ZoneTransientNS(zone, name, depth, active) ZoneTransientN(zone, name, active)

#define ZoneTextV(zone, text, size) DWELL_TRACY_((zone).Text(text, size))
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneNameV(zone, text, size) DWELL_TRACY_((zone).Name(text, size))
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneValueV(zone, value) DWELL_TRACY_((zone).Value(value))
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneColorV(zone, color) DWELL_TRACY_((zone).Color(color))
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneTextVF(zone, ...) DWELL_TRACY_((zone).TextFmt(__VA_ARGS__))
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneNameVF(zone, ...) DWELL_TRACY_((zone).NameFmt(__VA_ARGS__))
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneIsActiveV(zone) DWELL_TRACY_OR_((zone).IsActive(), false)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

#define FrameMark DWELL_TRACY_(DWELL_FRAME("frame"))
#define FrameMarkNamed(name) DWELL_TRACY_(DWELL_TRACY_FRAME_(dwell_frame, name))
#define FrameMarkStart(name) DWELL_TRACY_(DWELL_TRACY_FRAME_(dwell_frame_start, name))
#define FrameMarkEnd(name) DWELL_TRACY_(DWELL_TRACY_FRAME_(dwell_frame_end, name))
#define FrameImage(image, width, height, offset, flip)                                                       \
    DWELL_TRACY_(DWELL_TRACY_IMAGE_(image, width, height, offset, flip))

#define TracyPlot(name, value) DWELL_TRACY_(DWELL_PLOT(name, value))
#define TracyPlotConfig(...) DWELL_TRACY_(DWELL_TRACY_PLOT_FORMAT_(__VA_ARGS__, 0))

#define TracyMessageC(text, size, color) DWELL_TRACY_(DWELL_TRACY_MESSAGE_(text, size, color))
#define TracyMessageLC(text, color) DWELL_TRACY_(DWELL_TRACY_LITERAL_(text, color))
#define TracyMessage(text, size) TracyMessageC(text, size, 0)
#define TracyMessageL(text) TracyMessageLC(text, 0)
#define TracyMessageS(text, size, depth) TracyMessage(text, size)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageCS(text, size, color, depth) TracyMessageC(text, size, color)
#define TracyMessageLCS(text, color, depth) TracyMessageLC(text, color)
#define TracyAppInfo(text, size) TracyMessage(text, size)
#define TracyLogString(severity, color, depth, ...)                                                          \
    DWELL_TRACY_((::tracy::detail::drop(severity, color, depth), ::tracy::detail::log(__VA_ARGS__)))

#define TracyAlloc(address, size) DWELL_TRACY_(DWELL_TRACY_ALLOC_(address, size))
#define TracyFree(address) DWELL_TRACY_(DWELL_TRACY_FREE_(address))
#define TracyAllocN(address, size, pool) DWELL_TRACY_(DWELL_TRACY_POOL_ALLOC_(address, size, pool))
#define TracyFreeN(address, pool) DWELL_TRACY_(DWELL_TRACY_POOL_FREE_(address, pool))
#define TracyMemoryDiscard(pool) DWELL_TRACY_(DWELL_TRACY_DISCARD_(pool))
#define TracyMemoryDiscardS(pool, depth) TracyMemoryDiscard(pool)
#define TracyAllocS(address, size, depth) TracyAlloc(address, size)
#define TracyFreeS(address, depth) TracyFree(address)
#define TracyAllocNS(address, size, depth, pool) TracyAllocN(address, size, pool)
#define TracyFreeNS(address, depth, pool) TracyFreeN(address, pool)
#define TracySecureAlloc(address, size) TracyAlloc(address, size)
#define TracySecureFree(address) TracyFree(address)
#define TracySecureAllocN(address, size, pool) TracyAllocN(address, size, pool)
#define TracySecureFreeN(address, pool) TracyFreeN(address, pool)
#define TracySecureAllocS(address, size, depth) TracyAlloc(address, size)
#define TracySecureFreeS(address, depth) TracyFree(address)
#define TracySecureAllocNS(address, size, depth, pool) TracyAllocN(address, size, pool)
#define TracySecureFreeNS(address, depth, pool) TracyFreeN(address, pool)

#define LockableBase(type) DWELL_TRACY_OR_(::tracy::Lockable<type>, type)
#define SharedLockableBase(type) DWELL_TRACY_OR_(::tracy::SharedLockable<type>, type)
#define TracyLockableN(type, lock, name)                                                                     \
    LockableBase(type) lock DWELL_TRACY_({::tracy::detail::LockName{name}})
#define TracySharedLockableN(type, lock, name)                                                               \
    SharedLockableBase(type) lock DWELL_TRACY_({::tracy::detail::LockName{name}})
#define TracyLockable(type, lock) TracyLockableN(type, lock, #type " " #lock)
#define TracySharedLockable(type, lock) TracySharedLockableN(type, lock, #type " " #lock)
#define LockMark(lock) (void)(lock)
#define LockableName(lock, text, size) DWELL_TRACY_((lock).CustomName(text, size))

#define TracyIsConnected DWELL_TRACY_OR_((dwell_has_recorder() != 0), false)
#define TracyIsStarted DWELL_TRACY_OR_(true, false)

#define DWELL_TRACY_DROP_(...) DWELL_TRACY_((void)::tracy::detail::drop(__VA_ARGS__))
#define TracyNoop DWELL_TRACY_((void)0)
#define TracySetProgramName(name) DWELL_TRACY_DROP_(name)
#define TracyFiberEnter(name) DWELL_TRACY_DROP_(name)
#define TracyFiberEnterHint(name, group) DWELL_TRACY_DROP_(name, group)
#define TracyFiberLeave TracyNoop
#define TracyParameterRegister(...) DWELL_TRACY_DROP_(__VA_ARGS__)
#define TracyParameterSetup(...) DWELL_TRACY_DROP_(__VA_ARGS__)
#define TracySourceCallbackRegister(...) DWELL_TRACY_DROP_(__VA_ARGS__)
#define TracySectionEnter(...) ::tracy::detail::drop(DWELL_TRACY_(__VA_ARGS__))
#define TracySectionEnterCategory(...) TracySectionEnter(__VA_ARGS__)
#define TracySectionLeave(id) DWELL_TRACY_DROP_(id)
#define TracySectionSetup(...) DWELL_TRACY_DROP_(__VA_ARGS__)

#endif
