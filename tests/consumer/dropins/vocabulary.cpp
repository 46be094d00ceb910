// Every C++ macro of Tracy's, and time stats shared with another file.
#include <Tracy.hpp>
#include <common/TracySystem.hpp>
#include <dwell/cpu_summary.h>
#include <time_meas.h>
#include <tracy/TracyC.h>

#include <mutex>
#include <shared_mutex>

extern "C" void speakC(time_stats_t* stats);

namespace {

struct Guarded {
    mutable TracyLockable(std::mutex, plain);
    TracyLockableN(std::mutex, described, "described");
    TracySharedLockable(std::shared_timed_mutex, shared);
    TracySharedLockableN(std::shared_timed_mutex, sharedDescribed, "shared");
};

template <typename Number>
void zones(Number)
{
    ZoneScoped;
    // clang-format off
    ZoneText("t", 1); ZoneName("n", 1); ZoneValue(1); ZoneColor(1); ZoneTextF("%d", 1); ZoneNameF("n");
    { ZoneScopedN("c++ zone"); { ZoneScopedC(tracy::Color::Red); { ZoneScopedNC("a", tracy::Color::Snow); } } }
    { ZoneScopedS(5); { ZoneScopedNS("a", 5); { ZoneScopedCS(1, 5); { ZoneScopedNCS("a", 1, 5); } } } }
    ZoneNamed(a, true); ZoneNamedN(b, "b", true); ZoneNamedC(c, 1, true); ZoneNamedNC(d, "d", 1, ZoneIsActive);
    ZoneNamedS(e, 5, true); ZoneNamedNS(f, "f", 5, true); ZoneNamedCS(g, 1, 5, true);
    ZoneNamedNCS(h, "h", 1, 5, ZoneIsActiveV(a)); ZoneNamed(TracyConcat(zone, TracyLine), true);
    ZoneTransient(i, true); ZoneTransientN(j, "j", true); ZoneTransientNC(k, "k", 1, true);
    ZoneTransientS(l, 5, true); ZoneTransientNS(m, "m", 5, true);
    ZoneTextV(a, "t", 1); ZoneNameV(a, "n", 1); ZoneValueV(a, 1); ZoneColorV(a, 1);
    ZoneTextVF(a, "%d", 1); ZoneNameVF(a, "%d", 1);
    // clang-format on
    TracyCZone(context, 1) TracyCZoneEnd(context);
#if defined(TRACY_ENABLE) && !defined(DWELL_DISABLE)
    static constexpr tracy::SourceLocationData location{nullptr, "by hand", TracyFile, TracyLine, 0};
    const tracy::ScopedZone byHand(&location, 0, true);
#endif
}

void marks(__attribute__((unused)) const void* block)
{
    // clang-format off
    FrameMark; FrameMarkNamed("f"); FrameMarkStart("g"); FrameMarkEnd("g"); FrameImage(block, 1, 1, 0, false);
    TracyPlot("p", int64_t{1}); TracyPlot("p", 1.F); TracyPlot("p", 1.);
    TracyPlotConfig("p", tracy::PlotFormatType::Memory);
    TracyMessage("m", 1); TracyMessageL("m"); TracyMessageC("m", 1, 2); TracyMessageLC("m", 2);
    TracyMessageS("m", 1, 5); TracyMessageLS("m", 5); TracyMessageCS("m", 1, 2, 5);
    TracyMessageLCS("m", 2, 5); TracyAppInfo("m", 1);
    TracyLogString(tracy::MessageSeverity::Info, 0, TRACY_CALLSTACK, "m");
    TracyLogString(tracy::MessageSeverity::Fatal, tracy::Color::Red, 0, 1, "m");
    TracyAlloc(block, 1); TracyFree(block); TracyAllocN(block, 1, "n"); TracyFreeN(block, "n");
    TracyAllocS(block, 1, 5); TracyFreeS(block, 5); TracyAllocNS(block, 1, 5, "n");
    TracyFreeNS(block, 5, "n"); TracySecureAlloc(block, 1); TracySecureFree(nullptr);
    TracySecureAllocN(block, 1, "n"); TracySecureFreeN(block, "n"); TracySecureAllocS(block, 1, 5);
    TracySecureFreeS(block, 5); TracySecureAllocNS(block, 1, 5, "n"); TracySecureFreeNS(block, 5, "n");
    TracyMemoryDiscard("n"); TracyMemoryDiscardS("n", 5);
    TracyNoop; TracySetProgramName("n"); TracyFiberEnter("f"); TracyFiberEnterHint("f", 1); TracyFiberLeave;
    TracyParameterRegister(marks, nullptr); TracyParameterSetup(0, "p", false, 1);
    TracySourceCallbackRegister([] {}, nullptr); TracySectionSetup(1, "%d", 1);
    TracySectionEnter("s"); TracySectionLeave(TracySectionEnterCategory(1, "%d", 1));
    // clang-format on
}

} // namespace

int main()
{
    tracy::StartupProfiler();
    ___tracy_startup_profiler();
    tracy::SetThreadNameWithHint("speaker", 1);
    zones(1);
    marks("");

    static TracyLockable(std::mutex, local);
    const std::lock_guard<LockableBase(std::mutex)> guard{local};
    Guarded guarded;
    const std::shared_lock<SharedLockableBase(std::shared_timed_mutex)> reader{guarded.shared};
    LockMark(local);
    LockableName(guarded.plain, "n", 1);

    int evaluations = 0;
    TracyPlot("evaluations", ++evaluations);

    static time_stats_t stats;
    stats.meas_name = "time stats";
    cpumeas(CPUMEAS_ENABLE);
    speakC(&stats);
    dwell::Timer timer{"timer class"};
    timer.keepDistribution();
    {
        const dwell::Timing timing{timer};
    }
    printf("%d %d %d %d %d", evaluations, TracyIsStarted ? 1 : 0, TracyIsConnected ? 1 : 0, stats.trials,
           timer.quantile(1) >= 0);
    ___tracy_shutdown_profiler();
    tracy::ShutdownProfiler();
}
