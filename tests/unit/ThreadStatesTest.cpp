#include "collectors/proc/CpuTimeWriter.h"
#include "collectors/proc/ThreadLedger.h"
#include "core/builders/ThreadDirectory.h"
#include "core/operators/threads/ThreadTimes.h"
#include "tests/support/Recordings.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QTest>

#include <random>

using namespace dwell;
using namespace dwell::test;

namespace {

std::vector<Event> eventsOf(const Snapshot& data, ThreadId thread, Role role, Shape shape = Shape::Spans)
{
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).role == role && data.track(track).shape == shape)
            return test::eventsOf(data, track);
    }
    return {};
}

Event span(Nanos start, Nanos end, Value value = NoValue)
{
    return {.start = start, .end = end, .value = value};
}

// A thread whose totals lag as the kernel's do: running time moves at ticks, and a wait when it ends.
class SimulatedThread {
public:
    explicit SimulatedThread(unsigned seed) : m_random{seed} {}

    void runUntil(Nanos time)
    {
        for (; m_time < time; m_time += Step) {
            (m_state == 0 ? truth.running : m_state == 1 ? truth.runnable : m_sleeping) += Step;
            const bool isSwitch = m_random() % 150 == 0;
            if (isSwitch)
                m_state = m_state == 0 ? 1 + int(m_random() % 2) : m_state - 1;
            if (isSwitch || m_time % (4 * Ms) == 0)
                totals.running = truth.running;
            if (m_state == 0)
                totals.runnable = truth.runnable;
        }
    }

    SchedulerTimes truth;
    SchedulerTimes totals;

private:
    static constexpr Nanos Step = 100 * Microsecond;

    std::mt19937 m_random;
    Nanos m_time = 0;
    Nanos m_sleeping = 0;
    int m_state = 0; // running, runnable, sleeping
};

} // namespace

// The builders for who a thread is and what state it is in.
class ThreadStatesTest : public QObject {
    Q_OBJECT

private slots:
    void sourcesAgreeWhicheverComesFirst()
    {
        SessionFixture session;
        ThreadDirectory directory{session.builder()};
        const ThreadId parent = directory.threadFound(10, 10, 0);
        directory.rename(parent, "parent");

        // The probe sees two holders of a tid come and go before the switch records are read.
        const ThreadId first = directory.threadAt(10, 11, 105);
        directory.threadEnded(first, 190);
        const ThreadId second = directory.threadAt(10, 11, 305);
        QVERIFY(first != second);
        QCOMPARE(directory.threadCreated(10, 11, 100, parent), first);
        directory.threadExited(first, 200);
        QCOMPARE(directory.threadCreated(10, 11, 300, parent), second);
        QCOMPARE(directory.threadFound(10, 11, 250), second);
        QCOMPARE(directory.threadAt(10, 11, 150), first);

        const SnapshotPtr data = session.finish(1000);
        QCOMPARE(data->lifetime(first), (TimeRange{100, 200}));
        QCOMPARE(data->lifetime(second), (TimeRange{300, 1000}));
        QCOMPARE(data->thread(second).name(), "parent");
        QCOMPARE(data->thread(second).process, data->thread(parent).process);
    }

    void aReusedPidIsAnotherProcess()
    {
        SessionFixture session;
        ThreadDirectory directory{session.builder()};
        const ThreadId first = directory.threadFound(10, 10, 100);
        const ProcessId process = *directory.findProcess(10);
        directory.processVanished(process, 500);
        QVERIFY(directory.liveProcesses().empty());

        // Polling noticed the end only after the next holder had started.
        const ThreadId second = directory.threadFound(10, 10, 450);
        QVERIFY(first != second && directory.findProcess(10) != process);
        QCOMPARE(session.builder().thread(second).start, 500);
        directory.threadExited(second, 900);
        QCOMPARE(session.builder().process(*directory.findProcess(10)).end, 900);
    }

    void holdersOfAnIdNeverOverlap()
    {
        SessionFixture session;
        ThreadDirectory directory{session.builder()};
        directory.threadFound(10, 10, 100);
        directory.processVanished(*directory.findProcess(10), 500);
        // A sample shows the next holder before polling does, whose idea of a start is early.
        const ThreadId second = directory.threadAt(10, 10, 510);
        QCOMPARE(directory.threadFound(10, 10, 450), second);
        QCOMPARE(session.builder().thread(second).start, 500);
    }

    void makesSpansAndIgnoresRepeats()
    {
        SessionFixture session;
        const ThreadId creator = session.addThread("creator");
        const ThreadId thread = session.addThread("thread");
        ThreadStates states{session.builder()};
        states.watchNew(thread, Source::Tracepoints, 10, creator);
        for (const auto& step : std::vector<std::function<void()>>{
                 [&] { states.switchedIn(thread, 20, 3); },
                 [&] { states.switchedOut(thread, 30, 3, true); },
                 [&] { states.switchedIn(thread, 40, 1); },
                 [&] { states.switchedOut(thread, 50, 1, false); },
                 [&] { states.woken(thread, 70, std::nullopt); },
                 [&] { states.switchedIn(thread, 80, 0); },
             }) {
            step();
            step();
        }
        states.publishOpenSpans();
        QCOMPARE(threadTimesIn(*session.commit(90), thread, AllTime).running, 30);

        states.finish(100);
        const SnapshotPtr data = session.finish(100);
        QCOMPARE(eventsOf(*data, thread, Role::Running),
                 (std::vector{span(20, 30, 3), span(40, 50, 1), span(80, 100, 0)}));
        QCOMPARE(eventsOf(*data, thread, Role::Runnable),
                 (std::vector{span(10, 20, Value(indexOf(creator))), span(30, 40), span(70, 80)}));
        QVERIFY(data->catalog().openSpans.empty());
        QVERIFY(data->tracksOf(creator).empty());
    }

    void aWakeUpMayOvertakeTheSleep()
    {
        SessionFixture session;
        const ThreadId waker = session.addThread("waker");
        const ThreadId thread = session.addThread("thread");
        ThreadStates states{session.builder()};
        states.watch(thread, Source::Tracepoints, 0);
        states.switchedIn(thread, 0, 0);
        states.woken(thread, 9, waker);
        states.switchedOut(thread, 10, 0, false);
        states.switchedIn(thread, 20, 0);
        // This one finds it awake, and has nothing to do with the sleep that follows.
        states.woken(thread, 25, waker);
        states.switchedOut(thread, 30, 0, false);
        states.woken(thread, 60, std::nullopt);
        states.switchedIn(thread, 70, 0);
        states.finish(80);
        QCOMPARE(eventsOf(*session.finish(80), thread, Role::Runnable),
                 (std::vector{span(10, 20, Value(indexOf(waker))), span(60, 70)}));
    }

    void aThreadThatNeverSwitchesIsRunningButNotInAGap()
    {
        SessionFixture session;
        const ThreadId thread = session.addThread("thread");
        ThreadStates states{session.builder()};
        states.watch(thread, Source::Switches, 10, 5);
        states.ranAfter(thread, 12);
        states.interrupt({40, 60});
        states.ranAfter(thread, 50);
        QCOMPARE(states.spanTimes(thread, 70).running, 30);
        states.switchedOut(thread, 80, 2, false);
        states.finish(100);
        QCOMPARE(eventsOf(*session.finish(100), thread, Role::Running),
                 (std::vector{span(10, 40, 5), span(60, 80, 2)}));
    }

    void pollingKeepsTotalsAndNeverOverfills()
    {
        SessionFixture session;
        std::vector<std::pair<ThreadId, SchedulerTimes>> expected;
        for (unsigned seed = 0; seed < 50; ++seed) {
            const ThreadId thread = session.addThread("thread");
            ThreadLedger ledger{session.builder(), thread, 0};
            SimulatedThread simulated{seed};
            for (Nanos time = 10 * Ms; time <= 2 * Second; time += 10 * Ms) {
                simulated.runUntil(time);
                ledger.add({.time = time, .totals = simulated.totals});
            }
            ledger.close();
            expected.emplace_back(thread, simulated.totals);
        }
        const SnapshotPtr data = session.finish(2 * Second);
        for (const auto& [thread, totals] : expected) {
            QCOMPARE(totalOf(*data, Role::Running, thread), totals.running);
            // The last of the waits may have found no room.
            QCOMPARE_LE(totalOf(*data, Role::Runnable, thread), totals.runnable);
            QCOMPARE_GE(totalOf(*data, Role::Runnable, thread), totals.runnable * 8 / 10);
            std::map<Nanos, Nanos> byEnd;
            for (const Role role : {Role::Running, Role::Runnable}) {
                for (const Event& event : eventsOf(*data, thread, role, Shape::Amounts)) {
                    QCOMPARE_GT(event.value, 0);
                    byEnd[event.end] += event.value;
                    QCOMPARE_LE(byEnd[event.end], event.duration());
                }
            }
        }
    }

    void aLongWaitGoesWhereItHappened()
    {
        SessionFixture session;
        const ThreadId thread = session.addThread("thread");
        ThreadLedger ledger{session.builder(), thread, 0};
        for (Nanos time = 10 * Ms; time < Second; time += 10 * Ms)
            ledger.add({.time = time});
        ledger.add({.time = Second, .totals = {.running = 4 * Ms, .runnable = 506 * Ms}});
        ledger.close();
        const SnapshotPtr data = session.finish(Second);
        QCOMPARE(eventsOf(*data, thread, Role::Running, Shape::Amounts),
                 std::vector{span(990 * Ms, Second, 4 * Ms)});
        QCOMPARE(eventsOf(*data, thread, Role::Runnable, Shape::Amounts),
                 (std::vector{span(490 * Ms, 990 * Ms, 500 * Ms), span(990 * Ms, Second, 6 * Ms)}));
    }

    void aSpanThatComesToLightLateReplacesAmounts()
    {
        SessionFixture session;
        const ThreadId thread = session.addThread("thread");
        ThreadStates states{session.builder()};
        states.watch(thread, Source::Switches, 6 * Ms);
        ThreadLedger ledger{session.builder(), thread, 0};
        ledger.add({.time = 10 * Ms, .totals = {.running = 7 * Ms, .runnable = 3 * Ms}});
        states.ranAfter(thread, 10 * Ms);
        ledger.add(
            {20 * Ms, {.running = 15 * Ms, .runnable = 3 * Ms}, states.spanTimes(thread, 20 * Ms), 4 * Ms});
        ledger.close();
        states.finish(20 * Ms);
        const SnapshotPtr data = session.finish(20 * Ms);
        QCOMPARE(totalOf(*data, Role::Running, thread), 17 * Ms);
        QCOMPARE(totalOf(*data, Role::Runnable, thread), 3 * Ms);
    }

    void stolenTimeIsRunnable()
    {
        SessionFixture session;
        const ThreadId thread = session.addThread("thread");
        ThreadStates states{session.builder()};
        states.watch(thread, Source::Switches, 0);
        states.switchedIn(thread, 0, 0);
        ThreadLedger ledger{session.builder(), thread, 0};
        for (Nanos time = 10 * Ms; time <= Second; time += 10 * Ms)
            ledger.add({time,
                        {.running = time * 8 / 10},
                        states.spanTimes(thread, time),
                        time < Second ? 4 * Ms : 0});
        ledger.close();
        states.finish(Second);
        const ThreadTimes times = threadTimesIn(*session.finish(Second), thread, AllTime);
        QCOMPARE(times.running, 800 * Ms);
        QCOMPARE(times.runnable, 200 * Ms);
    }

    void cpuTimeThatDoesNotFitMovesToItsNeighbours()
    {
        SessionFixture session;
        const TrackId track = session.track(Role::TotalCpu, Shape::Amounts);
        CpuTimeWriter writer{session.builder().lane(track), 2, 0};
        for (const auto& [time, total] :
             {std::pair{100, 230}, {200, 230}, {300, 230}, {400, 300}, {401, 310}})
            writer.add(time, total);
        writer.flush();
        QCOMPARE(test::eventsOf(*session.finish(401), track),
                 (std::vector{span(0, 100, 200), span(100, 200, 30), span(200, 300, 0), span(300, 400, 78),
                              span(400, 401, 2)}));
    }
};

DWELL_TEST(ThreadStatesTest);
#include "ThreadStatesTest.moc"
