#include "core/model/Blame.h"
#include "core/analyses/blame/BlameTables.h"
#include "core/builders/IdleBuilder.h"
#include "core/operators/blame/IdleBlame.h"
#include "core/operators/blame/LockBlame.h"
#include "core/operators/blame/WorkingTimes.h"
#include "tests/support/Properties.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QTest>

using namespace dwell;
using namespace dwell::test;

namespace {

// What each thread does at each tick: a small letter works in the function and zone of that name, '.' sleeps,
// '~' spins, '?' waits for a CPU, and a space is outside its life.
using PoolScript = std::vector<std::string>;

// A wait for a CPU is work unless the thread then sleeps within `leastTicks` of running.
bool works(const std::string& line, std::size_t time, std::ptrdiff_t leastTicks)
{
    if (line[time] != '?')
        return std::islower(line[time]) != 0;
    const std::string_view awake = std::string_view{line}.substr(time, line.find_first_of(". ", time) - time);
    return awake.ends_with('?') || std::ssize(awake) - std::ranges::count(awake, '?') >= leastTicks;
}

template <typename Visit>
void forEachRun(const std::string& line, Nanos tick, Visit visit)
{
    for (std::size_t first = 0, last = 0; first < line.size(); first = last) {
        last = std::min(line.find_first_not_of(line[first], first), line.size());
        visit(line[first], TimeRange{Nanos(first) * tick, Nanos(last) * tick});
    }
}

enum class Told { ByStates, ByMarks };

// A sample comes at the last moment of each tick on a CPU.
SnapshotPtr play(SessionFixture& session, const PoolScript& script, Told told, Nanos tick = Millisecond)
{
    SessionBuilder& builder = session.builder();
    StackBuilder& stacks = session.stacks();
    const StackId spin = stacks.push(
        session.stack("main"),
        stacks.addSite({.isSpinning = true, .frames = {{stacks.function(ModuleId::None, "spin")}}}));
    for (const std::string& line : script) {
        const ThreadId thread = session.addThread("worker");
        builder.editThread(thread).start = Nanos(line.find_first_not_of(' ')) * tick;
        builder.editThread(thread).end = Nanos(line.find_last_not_of(' ') + 1) * tick;
        LaneWriter& running = builder.lane(session.track(thread, Role::Running));
        LaneWriter& runnable = builder.lane(session.track(thread, Role::Runnable));
        LaneWriter* idle = told == Told::ByMarks ? &builder.lane(session.track(thread, Role::Idle)) : nullptr;
        forEachRun(line, tick, [&](char letter, TimeRange range) {
            if (idle != nullptr && (letter == '.' || letter == '~'))
                idle->append({range.begin, range.end});
            if (letter == '?')
                runnable.append({range.begin, range.end});
            if (letter == '?' || letter == '.' || letter == ' ')
                return;
            running.append({range.begin, range.end});
            if (letter != '~')
                session.addZone(thread, 0, {&letter, 1}, range);
            const StackId stack = letter == '~' ? spin : session.stack(std::string{"main;"} + letter);
            for (Nanos time = range.begin + tick - 1; time < range.end; time += tick)
                session.samples().addSample(thread, time, stack, tick);
        });
    }
    return session.finish(Nanos(script.front().size()) * tick);
}

// Setup, solve and io are a, b and c.
PoolScript workedExample()
{
    const auto line = [](std::initializer_list<char> letters) {
        std::string text;
        for (const std::size_t length : {20, 10, 30, 15, 5})
            text.append(length, letters.begin()[(text.size() >= 20) + (text.size() >= 30) +
                                                (text.size() >= 60) + (text.size() >= 75)]);
        return text;
    };
    return {line({'a', 'b', 'b', '.', '.'}), line({'.', 'b', 'b', '.', '.'}), line({'.', 'b', 'c', 'c', '.'}),
            line({'.', 'b', '.', '.', '.'})};
}

// In milliseconds; -1 if there is no such row.
double figure(const Table& table, const std::string& name, const char* column)
{
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
        if (table.rows[row].cells.front() == Cell{name})
            return numberIn(table.cell(row, column)).value() / Millisecond;
    }
    return -1;
}

PoolScript randomScript(Dice& dice, std::size_t length, std::string_view letters)
{
    PoolScript script(std::size_t(1 + dice.below(5)));
    for (std::string& line : script) {
        while (line.size() < length)
            line.append(std::size_t(1 + dice.ofAnySize(3)),
                        letters[std::size_t(dice.below(std::ssize(letters)))]);
        line.resize(length - std::size_t(dice.oneIn(2) ? dice.below(Nanos(length) / 3) : 0));
        line.resize(length, ' ');
        std::fill_n(line.begin(), dice.oneIn(2) ? dice.below(Nanos(length) / 3) : 0, ' ');
    }
    return script;
}

struct Twin {
    double present = 0;
    double unattributed = 0;
    Charge all;
    std::map<char, Charge> byLetter;
};

Twin tickByTick(const PoolScript& script, std::size_t first, std::size_t last, double tick)
{
    Twin twin;
    const auto leastTicks = std::ptrdiff_t(std::ceil(LeastWork / tick));
    for (std::size_t time = first; time < last; ++time) {
        const auto present =
            double(std::ranges::count_if(script, [&](const auto& line) { return line[time] != ' '; }));
        const auto working = double(
            std::ranges::count_if(script, [&](const auto& line) { return works(line, time, leastTicks); }));
        twin.present += present * tick;
        twin.unattributed += working == 0 ? present * tick : 0;
        for (const std::string& line : script) {
            if (works(line, time, leastTicks)) {
                const Charge charge{tick, tick * (present - working) / working};
                twin.byLetter[line[time]] += charge;
                twin.all += charge;
            }
        }
    }
    return twin;
}

bool isWithinRounding(double one, double other)
{
    return std::abs(one - other) <= 8;
}

double weightOf(const StackCosts& costs, std::string_view function)
{
    double sum = 0;
    for (const StackCost& each : costs.stacks) {
        const StackTable& table = *costs.table;
        if (table[table[table[each.stack].site].frames.back().function].name == function)
            sum += double(each.cost.weight);
    }
    return sum;
}

Selection allThreadsOf(const PoolScript& script)
{
    Selection selection;
    for (std::size_t index = 0; index < script.size(); ++index)
        selection.threads.push_back(ThreadId(index));
    return selection;
}

// Times are in milliseconds, and there is one lock.
struct LockScene {
    SessionFixture session;

    void wait(ThreadId thread, Nanos from, Nanos to, Value holder = 0)
    {
        session.builder()
            .lane(session.track(thread, Role::LockWaits))
            .appendWithFields(
                {from * Millisecond, to * Millisecond, session.builder().intern("mutex"), {}, 0, 0x1000},
                {0, holder});
    }
    void release(ThreadId thread, Nanos time, std::string_view stack)
    {
        session.builder()
            .lane(session.track(thread, Role::LockReleases, Shape::Marks))
            .appendWithFields({.start = time * Millisecond, .end = time * Millisecond, .value = 0x1000},
                              {Value(session.stack(stack))});
    }
};

} // namespace

class BlameTest : public QObject {
    Q_OBJECT

private slots:
    void sharesIdlenessAsInTheWorkedExample()
    {
        for (const Told told : {Told::ByStates, Told::ByMarks}) {
            SessionFixture session;
            const SnapshotPtr data = play(session, workedExample(), told);
            for (const Table& table : {idleTable(*data, {}, {}), idleZonesTable(*data, {}, {})}) {
                for (const auto& [name, work, idle] :
                     {std::tuple{"a", 20, 60}, {"b", 100, 20}, {"c", 45, 55}}) {
                    QCOMPARE(figure(table, name, "work_ns"), work);
                    QCOMPARE(figure(table, name, "idle_ns"), idle);
                }
            }
            const Table table = idleTable(*data, {}, {});
            QCOMPARE(figure(table, "main", "idle_ns"), 135);
            QCOMPARE(figure(table, "(nobody working)", "idle_ns"), 20);
            QCOMPARE(figure(table, "(not sampled)", "idle_ns"), -1);
            const Table whole = parallelismTable(*data, {}, {});
            QCOMPARE(whole.cell(0, "efficiency_percent"), Cell{100 * (165.0 / 320)});
            QCOMPARE(whole.cell(0, "serial_percent"), Cell{100 * (35.0 / 75)});
        }
    }

    void ranksTheSerialFunctionFirstAndSaysSo()
    {
        SessionFixture session;
        const SnapshotPtr data = play(session, {"aaaaaabbbb", "~~~~~~bbb~", "......bbbb"}, Told::ByStates);
        const Table table = idleTable(*data, {}, {});
        QCOMPARE(table.cell(0, "function"), Cell{"a"});
        QCOMPARE(figure(table, "a", "idle_ns"), 12);
        QCOMPARE(figure(table, "spin", "work_ns"), -1);
        QCOMPARE(threadsTable(*data, {.threads = {ThreadId{1}}}, {}).cell(0, "spinning_ns"),
                 Cell{7 * Millisecond});
        Table findings;
        addIdleFinding(findings, *data, {}, {});
        QCOMPARE(findings.rows.at(0).cells.at(1),
                 Cell{"The 3 workers were idle 43% of the time, mostly while a() ran."});
    }

    void ranksANameAboveTheAddressesOfAStrippedProgram()
    {
        SessionFixture session;
        StackBuilder& stacks = session.stacks();
        StackId stack = StackId::Empty;
        for (const auto& [path, name, hasName] : {std::tuple{"/bin/packer", "packer+0x10", false},
                                                  {"/lib/libc.so.6", "__libc_start_main", true},
                                                  {"/lib/libdwell-agent.so", "GOMP_parallel", true},
                                                  {"/bin/packer", "packer+0x30", false},
                                                  {"/lib/libz.so", "deflate", true},
                                                  {"/lib/libz.so", "libz.so+0x40", false}}) {
            const ModuleId module = stacks.module({.path = path});
            stack = stacks.push(stack, stacks.siteOf(module, stacks.function(module, name, hasName)));
        }
        const ThreadId busy = session.addThread("busy");
        const ThreadId idle = session.addThread("idle");
        session.builder().lane(session.track(busy, Role::Running)).append({0, 10 * Millisecond});
        session.builder().lane(session.track(idle, Role::Idle)).append({0, 10 * Millisecond});
        for (Nanos time = Millisecond - 1; time < 10 * Millisecond; time += Millisecond)
            session.samples().addSample(busy, time, stack, Millisecond);

        const Table table = idleTable(*session.finish(10 * Millisecond), {.threads = {busy, idle}}, {});
        QCOMPARE(table.cell(0, "function"), Cell{"deflate"});
        QCOMPARE(figure(table, "deflate", "idle_ns"), 10);
        QCOMPARE(figure(table, "packer+0x30", "idle_ns"), 10);
        QCOMPARE(figure(table, "packer+0x10", "idle_ns"), -1);
        QCOMPARE(figure(table, "GOMP_parallel", "idle_ns"), -1);
    }

    void sharesAddUpWhenSamplesOvershoot()
    {
        SessionFixture session;
        const ThreadId busy = session.addThread("busy");
        const ThreadId idle = session.addThread("idle");
        session.builder().lane(session.track(busy, Role::Running)).append({0, 12 * Millisecond});
        session.builder().lane(session.track(idle, Role::Idle)).append({0, 12 * Millisecond});
        // Coarse samples, which stand for 16 ms.
        for (Nanos time = 0; const char* stack : {"main;a", "main;a", "main;a", "main;b"})
            session.samples().addSample(busy, (time += 3 * Millisecond) - 1, session.stack(stack),
                                        4 * Millisecond);

        const Table table = idleTable(*session.finish(12 * Millisecond), {.threads = {busy, idle}}, {});
        QCOMPARE(figure(table, "a", "idle_ns"), 12);
        QCOMPARE(table.cell(0, "idle_percent"), Cell{75.0});
        QCOMPARE(table.cell(1, "idle_percent"), Cell{25.0});
    }

    void leavesHousekeepersOutUnlessTheyAreChosen()
    {
        SessionFixture session;
        const PoolScript script{std::string(200, 'a'), std::string(100, '.') + std::string(100, 'b'),
                                "c" + std::string(199, '.')};
        const SnapshotPtr data = play(session, script, Told::ByStates);
        QCOMPARE(figure(idleTable(*data, {}, {}), "a", "idle_ns"), 100);
        QCOMPARE(figure(idleTable(*data, {.range = TimeRange{0, 50 * Millisecond}}, {}), "a", "idle_ns"), 50);
        QCOMPARE(figure(idleTable(*data, allThreadsOf(script), {}), "a", "idle_ns"), 0.5 + 99 * 2 + 50);
    }

    void countsOnlyWhileASelectedZoneIsOpen()
    {
        SessionFixture session;
        const SnapshotPtr data = play(session, workedExample(), Told::ByMarks);
        const Table table = idleTable(*data, {.zone = data->findName("c")}, {});
        QCOMPARE(figure(table, "a", "idle_ns"), -1);
        QCOMPARE(figure(table, "b", "idle_ns"), 20);
        QCOMPARE(figure(table, "c", "idle_ns"), 55);
    }

    void chargesCodeThatWasPreemptedOrBlocked()
    {
        SessionFixture session;
        const SnapshotPtr data = play(session, {"a???ab", "~~~~~b"}, Told::ByStates);
        QCOMPARE(figure(idleTable(*data, {}, {}), "a", "idle_ns"), 5);

        SessionFixture blocked;
        const ThreadId leader = blocked.addThread("leader");
        blocked.track(leader, Role::Idle);
        blocked.samples().addWait(leader, {0, 30 * Millisecond}, blocked.stack("main;load"));
        IdleBuilder worker{blocked.builder(), blocked.addThread("worker"), Source::Probe, 0};
        worker.begin(10 * Millisecond, NameId::None);
        worker.publishOpenSpan();
        const Table table = idleTable(*blocked.finish(34 * Millisecond), {}, {});
        QCOMPARE(figure(table, "load", "idle_ns"), 20);
        QCOMPARE(figure(table, "(not sampled)", "idle_ns"), 4);
    }

    // The second thread wakes the first, loses its CPU to it, and later runs only to go to sleep.
    void aWaitForACpuIsWorkOnlyIfWorkFollows()
    {
        constexpr Nanos Tick = LeastWork / 2;
        SessionFixture session;
        const SnapshotPtr data = play(session, {"..aaaaaaaaaaaa", "bb????b.???bbb"}, Told::ByStates, Tick);
        QCOMPARE(figure(idleZonesTable(*data, {}, {}), "a", "idle_ns"), 5.0 * Tick / Millisecond);
    }

    // Three threads on two CPUs: 12 ms of serial work, then 25 ms in which each gets two ticks of three.
    void timerSamplesResolvePhasesThatPollsBlur()
    {
        constexpr Nanos Tick = 4 * Millisecond, Serial = 12 * Millisecond, Round = 37 * Millisecond;
        constexpr Nanos Length = 40 * Round, Poll = 10 * Millisecond;
        SessionFixture session;
        SampleBuilder timers{session.builder(), Source::Timers};
        for (const Nanos index : {0, 1, 2}) {
            const ThreadId thread = session.addThread("worker");
            LaneWriter& running =
                session.builder().lane(session.track(thread, Role::Running, Shape::Amounts));
            LaneWriter& runnable =
                session.builder().lane(session.track(thread, Role::Runnable, Shape::Amounts));
            Nanos ran = 0, waited = 0, weight = 0;
            bool stayedAwake = false;
            for (Nanos time = Millisecond; time <= Length; time += Millisecond) {
                const bool isSerial = (time - 1) % Round < Serial;
                const bool isAwake = !isSerial || index == 0;
                const bool isRunning = isSerial ? isAwake : (time - 1) / Tick % 3 != index;
                stayedAwake = stayedAwake && isAwake;
                ran += isRunning ? Millisecond : 0;
                weight += isRunning ? Millisecond : 0;
                waited += isAwake && !isRunning ? Millisecond : 0;
                if (time % Tick == 0 && isRunning)
                    timers.addSample(thread, time - 1,
                                     session.stack(isSerial ? "main;assemble" : "main;solve"),
                                     std::exchange(weight, 0), 1, std::exchange(stayedAwake, true));
                if (time % Poll == 0) {
                    running.addAmount({time - Poll, time}, std::exchange(ran, 0));
                    runnable.addAmount({time - Poll, time}, std::exchange(waited, 0));
                }
            }
        }
        const Table table = idleTable(*session.finish(Length), {}, {});
        QCOMPARE(table.cell(0, "function"), Cell{"assemble"});
        constexpr double Truth = 40 * 2 * 12;
        QCOMPARE_LT(std::abs(figure(table, "assemble", "idle_ns") - Truth), 0.1 * Truth);
    }

    void readsPolledAmountsAsShares()
    {
        SessionFixture session;
        for (const auto& amounts : {std::array{10, 10, 5}, std::array{0, 10, 0}}) {
            LaneWriter& lane = session.builder().lane(
                session.track(session.addThread("worker"), Role::Running, Shape::Amounts));
            for (Nanos time = 0; const int amount : amounts)
                lane.addAmount({time, time += 10 * Millisecond}, amount * Millisecond);
        }
        const Idleness idleness = blameIdleness(*session.finish(0), {}, {}, {});
        QCOMPARE(idleness.charge.work, 35e6);
        QCOMPARE(idleness.charge.idle, 15e6);
        QCOMPARE(idleness.unattributed, 10e6);
    }

    // Long scripts cross windows and chunks, and the longest are swept in parallel.
    void keepsItsInvariants()
    {
        QVERIFY(holdsForAll(30, [](Dice& dice) {
            constexpr Nanos Tick = LeastWork * 2 / 5;
            const Told told = dice.oneIn(2) ? Told::ByStates : Told::ByMarks;
            // From samples, the edges of spinning are known only to within one.
            const std::string_view letters = told == Told::ByMarks ? "ab.~" : dice.oneIn(2) ? "ab." : "ab.?";
            const auto length = std::size_t(dice.oneIn(15) ? 90'000 : 10 + dice.ofAnySize(13));
            PoolScript script = randomScript(dice, length, letters);
            const auto first = std::size_t(dice.oneIn(2) ? 0 : dice.below(Nanos(length) / 2));
            const Twin twin = tickByTick(script, first, length, Tick);
            std::ranges::rotate(script, script.begin() + dice.below(std::ssize(script)));

            SessionFixture session;
            const SnapshotPtr data = play(session, script, told, Tick);
            Selection selection = allThreadsOf(script);
            selection.range = {Nanos(first) * Tick, Forever};
            const Idleness idleness = blameIdleness(*data, selection, {Grouping::ByThread, true, 7}, {});
            RC_ASSERT(isWithinRounding(idleness.present, twin.present));
            RC_ASSERT(isWithinRounding(idleness.charge.work, twin.all.work));
            RC_ASSERT(isWithinRounding(idleness.charge.idle, twin.all.idle));
            RC_ASSERT(isWithinRounding(idleness.unattributed, twin.unattributed));
            RC_ASSERT(isWithinRounding(idleness.charge.work + idleness.charge.idle + idleness.unattributed,
                                       idleness.present));
            const double perBucket = double(idleness.range.length()) / 7;
            RC_ASSERT(isWithinRounding(
                std::reduce(idleness.workingCounts.begin(), idleness.workingCounts.end()) * perBucket,
                twin.all.work));
            RC_ASSERT(weightOf(idleness.work, "spin") + weightOf(idleness.idle, "spin") == 0);
            for (const auto& [letter, charge] : twin.byLetter) {
                if (letter == '?')
                    continue;
                const std::string name{letter};
                RC_ASSERT(isWithinRounding(idleness.zones.at(*data->findName(name)).work, charge.work));
                RC_ASSERT(isWithinRounding(idleness.zones.at(*data->findName(name)).idle, charge.idle));
                RC_ASSERT(weightOf(idleness.idle, name) <=
                          double(script.size() - 1) * weightOf(idleness.work, name) + 8);
                RC_ASSERT(
                    (letters.ends_with('?') || isWithinRounding(weightOf(idleness.work, name), charge.work)));
                RC_ASSERT(
                    (letters.ends_with('?') || isWithinRounding(weightOf(idleness.idle, name), charge.idle)));
            }
        }));
    }

    void chargesLockWaitsAsInTheWorkedExample()
    {
        LockScene scene;
        const ThreadId a = scene.session.addThread("A");
        const ThreadId b = scene.session.addThread("B");
        const ThreadId c = scene.session.addThread("C");
        scene.wait(b, 10, 30);
        scene.wait(c, 20, 35);
        scene.release(a, 30, "main;first");
        scene.release(b, 35, "main;second");
        scene.session.addZone(a, 0, "flush", {20 * Millisecond, 30 * Millisecond});
        const SnapshotPtr data = scene.session.finish(40 * Millisecond);
        const Table table = locksTable(*data, {}, {});
        QCOMPARE(table.cell(0, "function"), Cell{"first"});
        QCOMPARE(figure(table, "first", "wait_ns"), 30);
        QCOMPARE(figure(table, "second", "wait_ns"), 5);
        QCOMPARE(figure(table, "main", "wait_ns"), 35);
        QCOMPARE(figure(lockZonesTable(*data, {}, {}), "flush", "wait_ns"), 20);
        QCOMPARE(figure(locksTable(*data, {.threads = {c}}, {}), "first", "wait_ns"), 10);
        const Table locks = contentionTable(*data, {}, {});
        QCOMPARE(locks.cell(0, "holders"), Cell{"A (100), B (101)"});
        QCOMPARE(locks.cell(0, "waiters"), Cell{"B (101), C (102)"});
        QCOMPARE(figure(locks, "0x1000", "max_ns"), 20);
    }

    void chargesTheSlowLinesAndNotTheUnlock()
    {
        LockScene scene;
        const ThreadId holder = scene.session.addThread("holder");
        scene.wait(scene.session.addThread("waiter"), 10, 21);
        for (Nanos time = 1; time <= 16; ++time)
            scene.session.samples().addSample(holder, time * Millisecond - 1,
                                              scene.session.stack("main;update;compress"), Millisecond);
        scene.session.samples().addWait(holder, {16 * Millisecond, 19 * Millisecond},
                                        scene.session.stack("main;update;write"));
        scene.release(holder, 20, "main;update");
        const Table table = locksTable(*scene.session.finish(30 * Millisecond), {}, {});
        QCOMPARE(figure(table, "update", "wait_ns"), 11);
        QCOMPARE(figure(table, "compress", "wait_ns"), 6);
        QCOMPARE(figure(table, "write", "wait_ns"), 3);
    }

    void chargesTheUnlockForSamplesThatDoNotShowTheHolder()
    {
        LockScene scene;
        StackBuilder& stacks = scene.session.stacks();
        const auto push = [&](StackId caller, const Module& file, const char* name) {
            const ModuleId module = stacks.module(file);
            return stacks.push(caller, stacks.siteOf(module, stacks.function(module, name)));
        };
        const Module agent{.path = "/lib/libdwell-agent.so"};
        const Module libc{.path = "/lib/libc.so.6"};
        // After a tail call, `update` is missing from all but the last.
        const StackId noting = push(scene.session.stack("main"), agent, "note_release");
        const ThreadId holder = scene.session.addThread("holder");
        scene.wait(scene.session.addThread("waiter"), 0, 10);
        for (Nanos time = 0;
             const StackId stack :
             {noting, push(noting, {.path = "[kernel]", .kind = ModuleKind::Kernel}, "page_fault"),
              push(StackId::Truncated, libc, "memcpy"),
              push(push(scene.session.stack("main;update"), agent, "wrapper"), libc, "pthread_spin_lock")})
            scene.session.samples().addSample(holder, time += Millisecond, stack, Millisecond);
        scene.release(holder, 10, "main;update");
        const Table table = locksTable(*scene.session.finish(10 * Millisecond), {}, {});
        QCOMPARE(figure(table, "update", "wait_ns"), 10);
        QCOMPARE(figure(table, "pthread_spin_lock", "wait_ns"), 1);
    }

    void ranksHoldersAboveTheirHelpersAndCallers()
    {
        LockScene scene;
        const ThreadId holder = scene.session.addThread("holder");
        const ThreadId waiter = scene.session.addThread("waiter");
        for (Nanos time = 0; const auto& [function, length] : {std::pair{"merge", 6}, {"evict", 4}}) {
            const std::string stack = std::string{"start_thread;work;"} + function;
            scene.wait(waiter, time, time + length);
            for (const Nanos end = time + length; time < end;)
                scene.session.samples().addSample(holder, ++time * Millisecond - 1,
                                                  scene.session.stack(stack + ";hash"), Millisecond);
            scene.release(holder, time, stack);
        }
        const Table table = locksTable(*scene.session.finish(30 * Millisecond), {}, {});
        QCOMPARE(table.cell(0, "function"), Cell{"merge"});
        QCOMPARE(table.cell(1, "function"), Cell{"evict"});
        QCOMPARE(figure(table, "hash", "wait_ns"), 10);
        QCOMPARE(figure(table, "start_thread", "wait_ns"), -1);
    }

    // The waiter is woken at 12, gets a CPU at 17, and finds the lock taken again.
    void sparesWhatRanWhileTheLockLayFree()
    {
        LockScene scene;
        const ThreadId holder = scene.session.addThread("holder");
        const ThreadId waiter = scene.session.addThread("waiter");
        scene.wait(waiter, 10, 20);
        scene.session.builder()
            .lane(scene.session.track(waiter, Role::Running))
            .append({17 * Millisecond, 17 * Millisecond + 1});
        for (Nanos time = 11; time <= 20; ++time)
            scene.session.samples().addSample(
                holder, time * Millisecond - 1,
                scene.session.stack(time <= 12 || time > 16 ? "main;update;write" : "main;compute"),
                Millisecond);
        scene.release(holder, 12, "main;update");
        scene.release(holder, 20, "main;update");
        const Table table = locksTable(*scene.session.finish(30 * Millisecond), {}, {});
        QCOMPARE(figure(table, "update", "wait_ns"), 10);
        QCOMPARE(table.rows.size(), 3);
    }

    void namesTheHolderInADeadlock()
    {
        LockScene scene;
        const ThreadId holder = scene.session.addThread("holder");
        const TrackId waits = scene.session.track(scene.session.addThread("waiter"), Role::LockWaits);
        scene.session.samples().addWait(holder, {0, 50 * Millisecond}, scene.session.stack("main;stuck"));
        scene.session.builder().setOpenSpans(
            waits, {{.event = {10 * Millisecond, Forever, {}, NameId(1 + indexOf(holder)), 0, 0x1000}}});
        const SnapshotPtr data = scene.session.finish(50 * Millisecond);
        QCOMPARE(figure(locksTable(*data, {}, {}), "stuck", "wait_ns"), 40);
        QCOMPARE(contentionTable(*data, {}, {}).cell(0, "unfinished"), Cell{std::int64_t{1}});
    }

    void blameAndWhatIsPendingAddUpToTheWaiting()
    {
        QVERIFY(holdsForAll(40, [](Dice& dice) {
            LockScene scene;
            std::vector<std::pair<ThreadId, TimeRange>> waits;
            std::map<Nanos, ThreadId> releases;
            for (Nanos count = 2 + dice.below(4); count > 0; --count) {
                const ThreadId thread = scene.session.addThread("worker");
                for (Nanos time = dice.below(20); time < 200; time += 2 + dice.below(20)) {
                    const Nanos from = std::exchange(time, time + 1 + dice.ofAnySize(6));
                    scene.wait(thread, from, time);
                    waits.emplace_back(thread, TimeRange{from, time});
                    if (!dice.oneIn(4) && releases.try_emplace(++time, thread).second)
                        scene.release(thread, time, "main");
                }
            }
            const TimeRange range{dice.below(100), 100 + dice.below(200)};
            std::map<ThreadId, Nanos> holders;
            Nanos pending = 0;
            for (const auto& [thread, wait] : waits) {
                for (Nanos time = wait.clippedTo(range).begin; time < wait.clippedTo(range).end; ++time) {
                    auto release = releases.upper_bound(time);
                    if ((release == releases.end() || release->first > wait.end) &&
                        release != releases.begin())
                        --release;
                    const bool isInside = release != releases.end() && release->first > wait.begin &&
                                          release->first <= wait.end;
                    (isInside ? holders[release->second] : pending) += Millisecond;
                }
            }
            const LockBlame blame =
                blameLocks(*scene.session.finish(0),
                           {.range = TimeRange{range.begin * Millisecond, range.end * Millisecond}}, {}, {});
            RC_ASSERT((blame.locks.empty() ? holders.empty() : blame.locks.front().holders == holders));
            RC_ASSERT(blame.ofUnknownHolders == pending);
            RC_ASSERT(Nanos(weightOf(blame.caused, "main")) + pending == blame.waited);
        }));
    }
};

DWELL_TEST(BlameTest);
#include "BlameTest.moc"
