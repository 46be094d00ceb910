/* Every C macro of Tracy's, with and without a semicolon, and time stats shared with another file. */
#include <TracyC.h>
#include <dwell/cpu_summary.h>
#include <time_meas.h>

void speakC(time_stats_t* stats);

/* clang-format off */
static void zones(void)
{
    TracyCZone(a, 1) TracyCZoneN(b, "c zone", 1);
    TracyCZoneC(c, 0xff0000, 1) TracyCZoneNC(d, "d", 0xff0000, 1);
    TracyCZoneS(e, 5, 1) TracyCZoneNS(f, "f", 5, 1);
    TracyCZoneCS(g, 1, 5, 1) TracyCZoneNCS(h, "h", 1, 5, 1);
    TracyCZoneText(a, "t", 1) TracyCZoneName(c, "n", 1) TracyCZoneValue(a, 3) TracyCZoneColor(a, 3);
    TracyCZoneTextF(a, "%d", 1) TracyCZoneNameF(e, "plain");
    TracyCZoneEnd(h) TracyCZoneEnd(g) TracyCZoneEnd(f) TracyCZoneEnd(e);
    TracyCZoneEnd(d) TracyCZoneEnd(c) TracyCZoneEnd(b) TracyCZoneEnd(a);
}

static void locks(void)
{
    __attribute__((unused)) TracyCLockCtx a;
    __attribute__((unused)) TracyCSharedLockCtx b;
    TracyCLockAnnounce(a) TracyCLockCustomName(a, "a", 1) TracyCLockBeforeLock(a) TracyCLockAfterLock(a);
    TracyCLockMark(a) TracyCLockAfterUnlock(a) TracyCLockAfterTryLock(a, 0) TracyCLockTerminate(a);
    TracyCSharedLockAnnounce(b) TracyCSharedLockCustomName(b, "b", 1) TracyCSharedLockMark(b);
    TracyCSharedLockBeforeLock(b) TracyCSharedLockAfterLock(b) TracyCSharedLockAfterUnlock(b);
    TracyCSharedLockBeforeSharedLock(b) TracyCSharedLockAfterSharedLock(b) TracyCSharedLockAfterSharedUnlock(b);
    TracyCSharedLockAfterTryLock(b, 0) TracyCSharedLockAfterTrySharedLock(b, 0) TracyCSharedLockTerminate(b);
}

void speakC(time_stats_t* stats)
{
    __attribute__((unused)) TracyCZoneCtx stored;
    zones();
    locks();
    TracyCSetThreadName("speaker") TracyCFrameMark TracyCFrameMarkNamed("f") TracyCFrameMarkNamed(NULL);
    TracyCFrameMarkStart("g") TracyCFrameMarkEnd("g") TracyCFrameImage(stats, 1, 1, 0, 0);
    TracyCPlot("p", 1.5) TracyCPlotF("p", 1.5F) TracyCPlotI("p", 1) TracyCPlotConfig("p", TracyPlotFormatWatt, 0, 0, 0);
    TracyCMessage("m", 1) TracyCMessageL("m") TracyCMessageC("m", 1, 2) TracyCMessageLC("m", 2) TracyCAppInfo("m", 1);
    TracyCMessageS("m", 1, 5) TracyCMessageLS("m", 5) TracyCMessageCS("m", 1, 2, 5) TracyCMessageLCS("m", 2, 5);
    TracyCAlloc(stats, 1) TracyCFree(stats) TracyCAllocN(stats, 1, "n") TracyCFreeN(stats, "n");
    TracyCAllocS(stats, 1, 5) TracyCFreeS(stats, 5) TracyCAllocNS(stats, 1, 5, "n") TracyCFreeNS(stats, 5, "n");
    TracyCSecureAlloc(stats, 1) TracyCSecureFree(stats) TracyCSecureAllocN(stats, 1, "n") TracyCSecureFreeN(stats, "n");
    TracyCSecureAllocS(stats, 1, 5) TracyCSecureFreeS(stats, 5) TracyCSecureAllocNS(stats, 1, 5, "n") TracyCSecureFreeNS(stats, 5, "n");
    TracyCMemoryDiscard("n") TracyCMemoryDiscardS("n", 5) TracyCFiberEnter("f") TracyCFiberLeave;
    if (TracyCIsConnected + TracyCIsStarted + TracyCBeginSamplingProfiling() > 0) {
        TracyCEndSamplingProfiling();
    }
    /* clang-format on */

    start_meas(stats);
    stop_meas_on_dl(stats, NR_DOWNLINK_SLOT);
}
