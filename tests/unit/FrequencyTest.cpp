#include "core/analyses/power/FrequencyTables.h"
#include "core/operators/series/FrequencyProfile.h"
#include "tests/support/Errors.h"
#include "tests/support/Properties.h"
#include "tests/support/TableText.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/WorkedFrequencies.h"

using namespace dwell;
using namespace dwell::test;

namespace {

struct Board : SessionFixture {
    FrequencyBuilder power{builder(), Source::Import};

    SnapshotPtr end(Nanos time)
    {
        power.finish(time);
        return finish(time);
    }
};

QString findingsOf(const Snapshot& data)
{
    Table findings{{{"topic", "Topic"}, {"finding", "Finding"}}};
    describeFrequency(findings, data, {}, {});
    return textOf(findings, {"topic", "finding"});
}

// The slow twin: each signal's value in every single nanosecond.
struct PlainCpu {
    enum Activity { Unknown, Idle, Active };

    std::vector<double> khz; // 0 is unknown
    std::vector<Activity> activity;
    std::vector<std::pair<Nanos, double>> transitions;
};

PlainCpu makeUp(Dice& dice, FrequencyBuilder& power, int cpu, Nanos length)
{
    const std::int64_t frequencyOdds = 1 + dice.ofAnySize(10);
    const std::int64_t idleOdds = cpu > 0 && dice.oneIn(5) ? Forever : 1 + dice.ofAnySize(6);
    PlainCpu plain;
    double khz = 0;
    PlainCpu::Activity activity = PlainCpu::Unknown;
    for (Nanos time = 0; time <= length; ++time) {
        for (int repeat = 0; repeat < 2; ++repeat) {
            if (dice.oneIn(frequencyOdds) || time == length) {
                const std::int64_t next = 1 + dice.below(4);
                power.frequencyChanged(time, cpu, next);
                if (std::exchange(khz, double(next)) != double(next))
                    plain.transitions.emplace_back(time, khz);
            }
            if (dice.oneIn(idleOdds) || (cpu == 0 && time == length)) {
                const std::int64_t state = dice.below(3) - 1;
                power.idleChanged(time, cpu, state);
                activity = state < 0 ? PlainCpu::Active : PlainCpu::Idle;
            }
        }
        plain.khz.push_back(khz);
        plain.activity.push_back(activity);
    }
    return plain;
}

bool agrees(const CpuResidency& found, std::span<const PlainCpu> members, TimeRange window)
{
    CpuResidency expected;
    for (Nanos time = window.begin; time < window.end; ++time) {
        const double khz = members.front().khz[time];
        const auto any = [&](PlainCpu::Activity wanted) {
            return std::ranges::any_of(members,
                                       [&](const PlainCpu& cpu) { return cpu.activity[time] == wanted; });
        };
        ++(khz == 0 ? expected.total.unknown : expected.total.byLevel[khz]);
        if (khz > 0 && any(PlainCpu::Active))
            ++expected.active.byLevel[khz];
        else if (khz > 0 && any(PlainCpu::Unknown))
            ++expected.activityUnknown;
    }
    for (const auto& [time, khz] : members.front().transitions) {
        if (time >= window.begin && time <= window.end)
            ++expected.transitions[khz];
    }
    return found.total == expected.total && found.active == expected.active &&
           found.activityUnknown == expected.activityUnknown && found.transitions == expected.transitions;
}

} // namespace

class FrequencyTest : public QObject {
    Q_OBJECT

    const WorkedFrequencies m_worked;

    Table worked(AnalysisFunction* analysis, const Selection& selection = {}) const
    {
        return analysis(*m_worked.data, selection, {});
    }

private slots:
    void workedExample()
    {
        QCOMPARE(
            textOf(worked(residencyTable), {"scope", "cpus", "khz", "total_ns", "active_ns"}),
            "domain 0,1 500000 45 20; domain 0,1 1000000 45 40; cpu 0 500000 45 20; cpu 0 1000000 45 20; "
            "cpu 1 500000 45 0; cpu 1 1000000 45 30");
        QCOMPARE(
            textOf(worked(frequencyTable), {"cpus", "avg_khz", "unknown_ns", "idle_unknown_ns", "coherent"}),
            "0,1 750000 10 20 yes; 0 750000 10 10 -; 1 750000 10 40 -");
        QCOMPARE(textOf(worked(transitionsTable), {"cpu", "khz", "count", "per_second"}),
                 "0 500000 1 10; 0 1000000 1 10; 1 500000 1 10; 1 1000000 1 10");
        QCOMPARE(textOf(worked(clocksTable), {"name", "known_ns", "avg_hz"}), "bus 80 112500000");
        QCOMPARE(
            textOf(worked(clockChangesTable), {"start_ns", "duration_ns", "rate_hz", "on", "effective_hz"}),
            "10 10 - yes -; 20 30 100000000 yes 100000000; 50 10 100000000 no 0; 60 10 200000000 no 0; "
            "70 30 200000000 yes 200000000");
        QCOMPARE(textOf(worked(overutilizedTable), {"total_ns", "count"}), "40 1");
        QCOMPARE(
            textOf(worked(idleStatesTable), {"cpu", "name", "total_ns"}),
            "0 active 40; 0 state 0 10; 0 state 1 30; 0 unknown 20; 1 active 30; 1 state 0 20; 1 unknown 50");
        DWELL_CONTAINS(notesOf(worked(residencyTable)), "domains are a guess");
    }

    void workedSelection()
    {
        const Selection part{.range = TimeRange{55 * Ms, 95 * Ms}};
        DWELL_CONTAINS(textOf(worked(residencyTable, part), {"cpus", "khz", "total_ns", "active_ns"}),
                       "0,1 500000 10 5; 0,1 1000000 30 25;");
        QCOMPARE(textOf(worked(frequencyTable, part), {"avg_khz"}), "875000; 875000; 875000");
        QCOMPARE(textOf(worked(transitionsTable, part), {"khz", "count", "per_second"}),
                 "500000 1 25; 500000 1 25");
        QCOMPARE(textOf(worked(frequencyChangesTable, part), {"start_ns", "duration_ns", "khz"}),
                 "55 30 1000000; 85 10 500000; 55 30 1000000; 85 10 500000");
        QCOMPARE(worked(transitionsTable, {.range = TimeRange{40 * Ms, 85 * Ms}}).rows.size(), 4U);
        DWELL_CONTAINS(notesOf(worked(transitionsTable, {.range = TimeRange{41 * Ms, 84 * Ms}})), "constant");
        DWELL_CONTAINS(notesOf(worked(residencyTable, {.range = TimeRange{0, 5 * Ms}})),
                       "No frequency is known");
    }

    void threadsAndZonesHaveTheFrequencyThatTheyRanAt()
    {
        QCOMPARE(textOf(worked(threadFrequencyTable), {"name", "running_ns", "avg_khz", "unknown_ns"}),
                 "app 60 700000 10; worker 30 1000000 0");
        QCOMPARE(textOf(worked(residencyTable, {.threads = {m_worked.worker}}), {"cpus", "khz", "total_ns"}),
                 "0,1 1000000 30; 1 1000000 30");
        QCOMPARE(textOf(worked(residencyTable, {.zone = m_worked.data->findName("decode")}),
                        {"cpus", "khz", "total_ns"}),
                 "0,1 500000 5; 0,1 1000000 20; 0 500000 5; 0 1000000 20");

        Board board;
        const ThreadId polled = board.addThread("polled");
        board.builder()
            .lane(board.track(polled, Role::Running, Shape::Amounts))
            .addAmount({0, Second}, Second);
        board.power.frequencyChanged(0, 0, 1000);
        const Table table = residencyTable(*board.end(Second), {.threads = {polled}}, {});
        QVERIFY(table.rows.empty());
        DWELL_CONTAINS(notesOf(table), "only polled");
    }

    void agreesWithCountingEveryNanosecond()
    {
        QVERIFY(holdsForAll(25, [](Dice& dice) {
            const Nanos length = dice.oneIn(2) ? 20'000 : 1 + dice.below(200);
            const int cpuCount = 1 + int(dice.below(4));
            Board board;
            storeDomains(board.builder().info(),
                         parseDomains(std::array{"0-" + std::to_string(cpuCount - 1)}));
            std::vector<PlainCpu> cpus;
            cpus.reserve(cpuCount);
            for (int cpu = 0; cpu < cpuCount; ++cpu)
                cpus.push_back(makeUp(dice, board.power, cpu, length));
            board.power.publishOpenSpans();
            const SnapshotPtr data = dice.oneIn(2) ? board.commit(length) : board.end(length);

            const Nanos begin = dice.below(length);
            for (const TimeRange window :
                 {TimeRange{0, length}, {begin, begin + 1 + dice.below(length - begin)}}) {
                const FrequencyProfile profile =
                    frequencyProfile(*data, {.range = window}, Depth::WithActivity, {});
                RC_ASSERT(agrees(profile.domains.at(0), cpus, window));
                for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu)
                    RC_ASSERT(agrees(profile.cpus.at(cpu), {&cpus[cpu], 1}, window));
            }
        }));
    }

    void guessesDomainsAndChecksCoherence()
    {
        const auto fill = [](Board& board) {
            const std::vector<std::vector<int>> sequences{{1, 2, 2, 3, 1}, {7, 8}, {7, 8},
                                                          {2, 3, 1, 2},    {8, 7}, {1, 3, 2, 1}};
            for (int cpu = 0; const std::vector<int>& sequence : sequences) {
                for (Nanos time = cpu; const int khz : sequence)
                    board.power.frequencyChanged(time += 10, cpu, khz);
                ++cpu;
            }
            return board.end(100);
        };
        Board guessed;
        QVERIFY((domainsOf(fill(guessed)->info()) ==
                 FrequencyDomains{{{0, 3}, {1, 2}, {4}, {5}}, DomainOrigin::Guessed}));

        Board given;
        storeDomains(given.builder().info(), parseDomains(std::array<std::string, 2>{"1 2\n", " 0, 5"}));
        const Table table = frequencyTable(*fill(given), {}, {});
        DWELL_CONTAINS(textOf(table, {"cpus", "coherent", "active_ns"}), "0,5 no -; 1,2 yes -; 0 - -");
        DWELL_CONTAINS(notesOf(table), "CPUs 0,5 did not go through the same");
        DWELL_CONTAINS(notesOf(table), "Active time is unavailable");

        QCOMPARE(formatCpuRanges(parseCpuList("5,0,3 - 4")), "0,3-5");
        for (const char* bad : {"", "a", "3-1", "1-", "-1", "0-99999999999", "1;2"})
            DWELL_CONTAINS(errorOf([&] { parseCpuList(bad); }), "is not a list of CPUs");
        DWELL_CONTAINS(errorOf([] { parseDomains(std::array<std::string, 2>{"0-2", "2"}); }),
                       "CPU 2 is in two");
    }

    void binsAWeekOfContinuousFrequencies()
    {
        constexpr Nanos Step = 600 * Second;
        Board board;
        for (int step = 0; step < 1000; ++step)
            board.power.frequencyChanged(step * Step, 0, 4'000'000 + step * 1000);
        board.power.frequencyChanged(0, -1, 1000);
        const SnapshotPtr data = board.end(1000 * Step);
        QCOMPARE(textOf(frequencyTable(*data, {}, {}), {"avg_khz"}), "4499500; 4499500");
        QCOMPARE(residencyTable(*data, {}, {}).rows.size(), 2000U);
        const Table bins = residencyBinsTable(*data, {}, {});
        QCOMPARE(bins.rows.size(), 42U);
        DWELL_CONTAINS(textOf(bins, {"khz", "width_khz", "total_percent"}),
                       "4000000 50000 2.5; 4050000 50000 5;");
        DWELL_CONTAINS(notesOf(bins), "1 event was lost");
    }

    void estimatesFromStatisticsAndLoad()
    {
        SessionFixture session;
        FrequencyBuilder power{session.builder(), Source::Sysfs};
        power.frequencyPolled(0, 0, 500);
        power.frequencyPolled(500 * Ms, 0, 900);
        for (const auto& [khz, time] : {std::pair{500, 400}, {700, 100}, {900, 500}})
            power.addTimeAtFrequency({0, Second}, 0, khz, time * Ms);
        power.finish(Second);
        SessionBuilder& builder = session.builder();
        LaneWriter& load = builder.lane(builder.addTrack(
            {.role = Role::CpuBusy, .shape = Shape::Amounts, .source = Source::Proc, .cpu = 0}));
        load.addAmount({0, 500 * Ms}, 125 * Ms);
        load.addAmount({500 * Ms, Second}, 500 * Ms);
        const SnapshotPtr data = session.finish(Second);

        const Table table = residencyTable(*data, {}, {});
        DWELL_CONTAINS(textOf(table, {"khz", "total_ns", "active_ns"}),
                       "500 400 100; 700 100 -; 900 500 500;");
        DWELL_CONTAINS(notesOf(table), "time_in_state");
        DWELL_CONTAINS(notesOf(table), "Active time is estimated");
        const Table brief = residencyTable(*data, {.range = TimeRange{490 * Ms, 520 * Ms}}, {});
        DWELL_CONTAINS(textOf(brief, {"khz", "total_ns", "active_ns"}), "500 10 -; 900 20 -;");
        DWELL_CONTAINS(notesOf(brief), "polled");
    }

    void findingsTellMovedFromConstantFromNotRecorded()
    {
        DWELL_CONTAINS(findingsOf(*m_worked.data),
                       "CPUs 0-1 moved between 500 MHz and 1000 MHz (average 750 MHz)");
        Board silent;
        silent.power.idleChanged(0, 0, 0);
        DWELL_CONTAINS(findingsOf(*silent.end(Second)), "was not recorded");

        Board hot;
        hot.power.frequencyMarked(0, 0, 600'000);
        hot.power.limitsChanged(0, 0, 600'000, 2'000'000);
        hot.power.limitsChanged(750 * Ms, 0, 600'000, 1'200'000);
        hot.power.coolingChanged(0, "pwm-fan", 3);
        hot.power.coolingChanged(750 * Ms, "cpufreq-cpu0", 2);
        hot.power.temperatureChanged(0, "soc", -1);
        hot.power.temperatureChanged(500 * Ms, "soc", 91);
        const SnapshotPtr data = hot.end(Second);
        DWELL_CONTAINS(findingsOf(*data), "constant: 600 MHz on CPU 0.");
        DWELL_CONTAINS(findingsOf(*data), "cpufreq-cpu0 slowed it for 250 ms, and soc reached 91.0");
        DWELL_CONTAINS(findingsOf(*data), "its limit was 2000 MHz at best and 1200 MHz at worst");
        DWELL_CONTAINS(textOf(thermalTable(*data, {}, {}), {"name", "min_celsius", "avg_celsius"}),
                       "soc -1 45");
        QCOMPARE(textOf(limitsTable(*data, {}, {}), {"start_ns", "duration_ns", "max_khz"}),
                 "0 750 2000000; 750 250 1200000");
    }
};

DWELL_TEST(FrequencyTest);
#include "FrequencyTest.moc"
