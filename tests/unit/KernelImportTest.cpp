#include "collectors/import/EventSorter.h"
#include "collectors/import/Import.h"
#include "collectors/import/TextStore.h"
#include "collectors/import/kernel/FtraceLine.h"
#include "core/analyses/Analyses.h"
#include "core/analyses/Caveats.h"
#include "core/operators/threads/ThreadTimes.h"
#include "storage/writer/SessionWriter.h"
#include "tests/support/Errors.h"
#include "tests/support/KernelTraces.h"
#include "tests/support/Properties.h"
#include "tests/support/Recordings.h"
#include "tests/support/TestRegistry.h"

#include <QTemporaryDir>

using namespace dwell;
using namespace dwell::test;

namespace {

using Context = KernelEvent::Context;
using TimesByTid = std::map<int, std::pair<Nanos, Nanos>>; // running and runnable, by tid

// A line of the kernel's text. Times are milliseconds after 1 s.
QByteArray line(int tid, int cpu, int time, const QByteArray& event, const char* flags = "d..2")
{
    return QString::asprintf("   <...>-%d [%03d] %s 1.%03d000: ", tid, cpu, flags, time).toUtf8() + event +
           '\n';
}

QByteArray switchLine(int cpu, int time, int from, const char* state, int to, const char* name = "t")
{
    return line(
        from, cpu, time,
        QString::asprintf("sched_switch: prev_comm=t prev_pid=%d prev_prio=1 prev_state=%s ==> next_comm=%s "
                          "next_pid=%d next_prio=1",
                          from, state, name, to)
            .toUtf8());
}

QByteArray marker(int tid, int time, const QByteArray& text)
{
    return line(tid, 0, time, "tracing_mark_write: " + text);
}

// Rows as text: cells with spaces between, and nanoseconds as milliseconds.
QStringList rowsOf(const Snapshot& data, const char* name, const std::vector<std::string>& keys)
{
    const Table table = findAnalysis(name).run(data, {}, {});
    QStringList rows;
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
        QStringList cells;
        for (const std::string& key : keys) {
            const Cell& cell = table.cell(row, key);
            const auto number = numberIn(cell);
            const auto* text = std::get_if<std::string>(&cell);
            cells << (number ? QString::number(*number / (key.ends_with("_ns") ? 1e6 : 1), 'g', 12)
                      : text ? QString::fromStdString(*text)
                             : "-");
        }
        rows << cells.join(' ');
    }
    rows.sort();
    return rows;
}

QString caveatsOf(const Snapshot& data)
{
    QString all;
    for (const std::string& note : findAnalysis("summary").run(data, {}, {}).notes)
        all += QString::fromStdString(note) + '\n';
    return all;
}

TimesByTid timesOf(const Snapshot& data)
{
    TimesByTid times;
    for (const ThreadTimes& each : threadTimes(data, {}, {}))
        times[data.thread(each.thread).tid] = {each.running, each.runnable};
    return times;
}

TimesByTid timesOf(const Schedule& schedule)
{
    TimesByTid times;
    std::map<int, std::pair<Nanos, Nanos*>> states; // since when, and what that adds to
    const auto enter = [&](int tid, Nanos time, Nanos* sum) {
        if (const auto [since, earlier] = std::exchange(states[tid], {time, sum}); earlier != nullptr)
            *earlier += time - since;
    };
    Nanos end = 0;
    schedule.play([&](const Schedule::Step& step) {
        if (step.isSwitch)
            enter(step.tid, step.time, step.staysRunnable ? &times[step.tid].second : nullptr);
        enter(step.other, step.time, step.isSwitch ? &times[step.other].first : &times[step.other].second);
        end = step.time;
    });
    for (const auto& [tid, state] : states)
        enter(tid, end, nullptr);
    times.erase(0);
    return times;
}

} // namespace

Q_DECLARE_METATYPE(dwell::test::DatOptions)

class KernelImportTest : public QObject {
    Q_OBJECT

    std::string tracePath() const { return m_folder.filePath("trace").toStdString(); }

    SnapshotPtr importFile()
    {
        const QString session = m_folder.filePath(QString::number(++m_count) + ".dwell");
        SessionWriter writer{session.toStdString(), false};
        importTrace({tracePath()}, writer);
        return openSession(session);
    }

    SnapshotPtr import(const QByteArray& bytes)
    {
        QFile file{QString::fromStdString(tracePath())};
        if (!file.open(QFile::WriteOnly) || file.write(bytes) != bytes.size())
            throw std::runtime_error{"cannot write the trace"};
        file.close();
        return importFile();
    }

    QByteArray traceBytes() const { return QByteArray::fromStdString(readFile(tracePath()).value()); }

    QTemporaryDir m_folder;
    int m_count = 0;

private slots:
    void sortsLikeAStableSort()
    {
        struct Item {
            Nanos time;
            std::int64_t serial;
            bool operator==(const Item&) const = default;
        };
        QVERIFY(holdsForAll(60, [](Dice& dice) {
            EventSorter<Item> sorter{sizeof(Item) * std::size_t(1 + dice.ofAnySize(9))};
            const std::int64_t disorder = 1 + dice.ofAnySize(12);
            std::vector<Item> items;
            for (std::int64_t serial = 0, count = dice.ofAnySize(12); serial < count; ++serial)
                sorter.add(items.emplace_back(Item{serial / 3 + dice.below(disorder), serial}));
            std::vector<Item> sorted;
            sorter.drain([&](const Item& item) { sorted.push_back(item); });
            std::ranges::stable_sort(items, {}, &Item::time);
            RC_ASSERT((sorted == items));
        }));
    }

    void keepsTextsBeyondItsMemory()
    {
        const auto textOf = [](std::size_t index) {
            return std::string(index * 7919 % 20'000, char('a' + index % 26));
        };
        TextStore store;
        std::vector<std::int64_t> keys;
        while (keys.size() < 1000)
            keys.push_back(store.add(textOf(keys.size())));
        for (std::size_t turn = 0; turn < keys.size(); ++turn)
            QVERIFY(store.read(keys[turn * 7 % keys.size()]) == textOf(turn * 7 % keys.size()));
    }

    void readsEveryLayoutOfALine_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("columns"); // name, tid, pid, CPU, context, time, event and text
        const auto row = [](const char* name, const char* text, const char* columns) {
            QTest::newRow(name) << QByteArray{text} << columns;
        };
        row("plain", "  a-1 b:c-12  [003] 5.000001: e: x", "a-1 b:c|12|0|3|?|5000001000|e|x");
        row("nanoseconds", "\t<idle>-0 [003] 5.000000001: e:    x \t", "|0|0|3|?|5000000001|e|x");
        row("flags", "a-12 [003] dNh2. 5.5: e: x", "a|12|0|3|interrupt|5500000000|e|x");
        row("real-time flags", "a-12 [003] d..s1.. 5.5: e: x", "a|12|0|3|interrupt|5500000000|e|x");
        row("made-up flags", "a-12 [003] .... 5.5: e: x", "a|12|0|3|?|5500000000|e|x");
        row("raw flags", "a-12 [003]-0x9 5.5: e: x", "a|12|0|3|interrupt|5500000000|e|x");
        row("tgid", "a-12 (   11) [003] d..3 5.5: e: x", "a|12|11|3|thread|5500000000|e|x");
        row("no tgid", "<12>-12 (-------) [003] d..3 5.5: e: x", "|12|0|3|thread|5500000000|e|x");
        row("tgid after the CPU", "a-12 [003] (  11) d..3 5.5: e: x", "a|12|11|3|thread|5500000000|e|x");
        row("latency", "  a-12      3d.s2   17us+: e: x", "a|12|0|3|interrupt|17000|e|x");
        row("trace-cmd's latency", "  a-12     13d..2.  5.5: e: x", "a|12|0|13|thread|5500000000|e|x");
        row("counter", "a-12 [003] d..3     123456: e: x", "a|12|0|3|thread|123456|e|x");
        row("instance", "my-1:                a-12 [003] 5.5: (+3)   e: x", "a|12|0|3|?|5500000000|e|x");
        row("function", "a-12 [003] 5.5: mutex_unlock <-read", "a|12|0|3|?|5500000000|function|");
        row("system call", "a-12 [003] 5.5: sys_read(fd: 3)", "a|12|0|3|?|5500000000|sys_enter|");
        row("stack", "a-12 [003] 5.5: <stack trace>", "a|12|0|3|?|5500000000|kernel_stack|");
        row("perf script", "pool-1 12/13 [003] 5.5: cycles:", "");
        row("cut", "a-12 [003] 5.5", "");
    }

    void readsEveryLayoutOfALine()
    {
        QFETCH(QByteArray, text);
        QString columns;
        if (const auto found = parseFtraceLine(text.constData())) {
            const auto part = [](std::string_view view) {
                return QString::fromUtf8(view.data(), qsizetype(view.size()));
            };
            const char* context = found->context == Context::Unknown  ? "?"
                                  : found->context == Context::Thread ? "thread"
                                                                      : "interrupt";
            columns = QStringList{part(found->threadName),
                                  QString::number(found->tid),
                                  QString::number(found->pid),
                                  QString::number(found->cpu),
                                  context,
                                  QString::number(found->time),
                                  part(found->event),
                                  part(found->text)}
                          .join('|');
        }
        QTEST(columns, "columns");
    }

    void findsTheStatesOfASchedule_data()
    {
        QTest::addColumn<DatOptions>("options");
        QTest::newRow("text") << DatOptions{.version = 0};
        QTest::newRow("6") << DatOptions{};
        QTest::newRow("6, 32 bits, big-endian, instance") << DatOptions{6, true, 4, false, true};
        QTest::newRow("6, from gpuvis") << DatOptions{.isFromGpuvis = true};
        QTest::newRow("7, 32 bits") << DatOptions{7, false, 4};
        QTest::newRow("7, big-endian, compressed, instance") << DatOptions{7, true, 8, true, true};
    }

    void findsTheStatesOfASchedule()
    {
        QFETCH(DatOptions, options);
        const Schedule schedule{5000, 3, 12};
        options.version == 0 ? writeFtraceText(tracePath(), schedule)
                             : writeTraceDat(tracePath(), schedule, options);
        const SnapshotPtr data = importFile();
        QVERIFY(timesOf(*data) == timesOf(schedule));
        QCOMPARE(flawOf(*data), "");
        QCOMPARE(totalOf(*data, Role::CpuBusy), totalOf(*data, Role::Running));
        QCOMPARE(totalOf(*data, Role::TotalCpu), totalOf(*data, Role::Running));
        QCOMPARE(data->info().cores, 3);
        QCOMPARE(threadsNamed(*data, "work 1001").size(), 1U);
        QCOMPARE(caveatsOf(*data), "");
    }

    void survivesCutsAndDamage_data() { findsTheStatesOfASchedule_data(); }
    void survivesCutsAndDamage()
    {
        QFETCH(DatOptions, options);
        const Schedule schedule{600, 2, 5};
        options.version == 0 ? writeFtraceText(tracePath(), schedule)
                             : writeTraceDat(tracePath(), schedule, options);
        const QByteArray intact = traceBytes();
        const TimesByTid truth = timesOf(schedule);
        for (const qsizetype size :
             {intact.size() * 2 / 5 + 3, intact.size() * 3 / 5 + 1, intact.size() - 4100}) {
            const SnapshotPtr data = import(intact.left(size));
            DWELL_CONTAINS(caveatsOf(*data), "cut short");
            QVERIFY(totalOf(*data, Role::Running) > 0);
            for (const auto& [tid, times] : timesOf(*data))
                QVERIFY(times.first <= truth.at(tid).first && times.second <= truth.at(tid).second);
        }
        // Whatever comes of it is a session that opens, or an Error.
        Dice dice{7};
        for (int turn = 0; turn < 25; ++turn) {
            QByteArray damaged = intact;
            for (int count = 0; count < 4; ++count)
                damaged.data()[dice.below(turn % 2 == 0 ? 1500 : intact.size())] = char(dice.bits());
            QVERIFY(!errorOf([&] { timesOf(*import(damaged)); }).contains(".dwell"));
        }
    }

    void takesLostPagesForGaps()
    {
        writeTraceDat(tracePath(), {600, 2, 5}, {.lostOnCpu0 = 42});
        QCOMPARE(lostEvents(*importFile(), {}), 42);
    }

    void knowsNothingOfACpuAcrossALoss_data()
    {
        QTest::addColumn<QByteArray>("loss");
        QTest::newRow("kernel") << QByteArray{"CPU:0 [LOST 9 EVENTS]\n"};
        QTest::newRow("trace-cmd") << QByteArray{"CPU:0 [9 EVENTS DROPPED]\n"};
    }

    void knowsNothingOfACpuAcrossALoss()
    {
        QFETCH(QByteArray, loss);
        const SnapshotPtr data =
            import(switchLine(0, 0, 0, "R", 1) + switchLine(1, 0, 0, "R", 2) + marker(1, 10, "B|1|a") + loss +
                   marker(1, 40, "E") + switchLine(0, 50, 1, "S", 0) + switchLine(1, 60, 2, "S", 0));
        QCOMPARE(rowsOf(*data, "threads", {"tid", "running_ns", "sleeping_ns", "unknown_ns"}),
                 (QStringList{"1 10 10 40", "2 60 0 0"}));
        QCOMPARE(rowsOf(*data, "zones", {"name", "count", "unfinished"}), QStringList{"a 0 1"});
        QCOMPARE(lostEvents(*data, {}), 9);
    }

    void countsWhatTheKernelOverwrote()
    {
        const SnapshotPtr data = import("# tracer: nop\n# entries-in-buffer/entries-written: 3/10   #P:8\n" +
                                        switchLine(0, 0, 0, "R", 1) + "##### CPU 1 buffer started ####\n" +
                                        switchLine(1, 20, 2, "S", 0) + switchLine(0, 30, 1, "S", 0));
        QCOMPARE(rowsOf(*data, "summary", {"start_ns", "duration_ns", "cpu_ns", "cores", "lost_events"}),
                 QStringList{"1000 30 30 8 7"});
        QCOMPARE(rowsOf(*data, "threads", {"tid", "running_ns", "unknown_ns"}),
                 (QStringList{"1 30 0", "2 0 20"}));
    }

    void readsEveryFormOfASwitch()
    {
        const SnapshotPtr data =
            import(line(0, 0, 0, "sched_switch: swapper/0:0 [120] R ==> a:1 [b]:7 [-1]") +
                   line(7, 0, 1, "sched_wakeup: rs:main Q:8 [120] success=1 CPU:000") +
                   line(7, 0, 3,
                        "sched_switch: prev_comm=a:1 [b] prev_pid=7 prev_prio=1 prev_state=4096 "
                        "next_comm=rs:main Q next_pid=8 next_prio=1") +
                   line(8, 0, 7, "sched_switch: rs:main Q:8 [120] D|K ==> swapper/0:0 [120]") +
                   line(0, 0, 10, "irq_handler_entry: irq=3"));
        QCOMPARE(rowsOf(*data, "threads", {"tid", "name", "running_ns", "runnable_ns"}),
                 (QStringList{"7 a:1 [b] 3 7", "8 rs:main Q 4 2"}));
        QCOMPARE(data->info().facts.at("skipped irq_handler_entry"), "1");
    }

    void namesOnlyTrueWakers_data()
    {
        QTest::addColumn<QByteArray>("wakeUp");
        QTest::addColumn<bool>("hasWaker");
        const QByteArray woken = ": comm=t pid=2 prio=1 target_cpu=001";
        QTest::newRow("thread") << line(1, 0, 5, "sched_wakeup" + woken) << true;
        QTest::newRow("finished by an interrupt")
            << line(1, 0, 5, "sched_waking" + woken) + line(0, 1, 6, "sched_wakeup" + woken, "dNh2") << true;
        QTest::newRow("begun by an interrupt")
            << line(1, 0, 5, "sched_waking" + woken, "d.s2") + line(1, 0, 6, "sched_wakeup" + woken) << false;
        QTest::newRow("no flags") << line(1, 0, 5, "sched_wakeup" + woken, "") << false;
    }

    void namesOnlyTrueWakers()
    {
        QFETCH(QByteArray, wakeUp);
        QFETCH(bool, hasWaker);
        const SnapshotPtr data =
            import(switchLine(0, 0, 0, "R", 1, "waker") + wakeUp + switchLine(1, 9, 0, "R", 2));
        const std::vector<Event> waits = eventsOf(*data, data->tracksWith(Role::Runnable).back());
        QCOMPARE(waits.size(), 1U);
        QCOMPARE(waits[0].duration(), 4 * Millisecond);
        QCOMPARE(waits[0].value, hasWaker ? Value(threadsNamed(*data, "waker").at(0)) : NoValue);
    }

    void tellsThreadsApartAndGroupsThem()
    {
        const SnapshotPtr data = import(
            switchLine(0, 0, 0, "R", 11) +
            line(11, 0, 1, "task_newtask: pid=12 comm=t clone_flags=3d0f00 oom_score_adj=0") +
            line(11, 0, 1, "sched_process_fork: comm=t pid=11 child_comm=t child_pid=12") +
            marker(11, 2, "B|10|zone") + switchLine(0, 3, 11, "S", 12) +
            line(12, 0, 4, "sched_process_exit: comm=t pid=12 prio=1") + switchLine(0, 5, 12, "X", 11) +
            line(11, 0, 6, "task_newtask: pid=12 comm=t clone_flags=1200011 oom_score_adj=0") +
            switchLine(0, 7, 11, "S", 12) +
            line(12, 0, 8, "task_rename: pid=12 oldcomm=t newcomm=new name oom_score_adj=0") +
            "x-20 (   10) [001] d..2 1.010000: cpu_idle: state=1 cpu_id=1\n");
        QCOMPARE(rowsOf(*data, "threads", {"pid", "tid", "name", "running_ns", "runnable_ns"}),
                 (QStringList{"10 11 t 5 0", "10 12 t 2 2", "10 20 x - -", "12 12 new name 3 1"}));
        QCOMPARE(data->catalog().processes.size(), 2U);
    }

    void readsMarkers()
    {
        const SnapshotPtr data =
            import(marker(1, 0, "E|1") + marker(1, 1, "B|1|outer|x") +
                   line(1, 0, 2, "print: 0xffff00000819ff24s: B|1|inner") + marker(2, 3, "S|1|load|7") +
                   line(1, 0, 4, "print:  ip=tracing_mark_write buf=E|1|") + line(1, 0, 6, "0: E") +
                   marker(1, 7, "F|1|load|7") + marker(1, 8, "G|1|track|draw|7") +
                   marker(2, 9, "H|1|track|7") + marker(2, 10, "C|1|a|b|-2.5") + marker(2, 11, "I|1|hello") +
                   marker(2, 12, "B is for bug") + marker(2, 13, "trace_event_clock_sync: parent_ts=1.0"));
        QCOMPARE(rowsOf(*data, "zones", {"name", "total_ns", "self_ns"}),
                 (QStringList{"inner 2 2", "outer|x 5 3"}));
        QCOMPARE(rowsOf(*data, "requests", {"name", "total_ns", "unmatched"}),
                 (QStringList{"draw 1 0", "load 4 0"}));
        QCOMPARE(rowsOf(*data, "plots", {"name", "last"}), QStringList{"a|b -2.5"});
        QCOMPARE(rowsOf(*data, "messages", {"time_ns", "text"}),
                 (QStringList{"11 hello", "12 B is for bug"}));
        DWELL_CONTAINS(caveatsOf(*data), "zone ends without a beginning (1)");
    }

    void readsFrequenciesAndClocks()
    {
        const SnapshotPtr data = import(
            marker(1, 0, "cpu_frequency_devlib:   state=500 cpu_id=2") +
            line(1, 0, 0, "clk_set_rate: bus 6000000000") +
            line(1, 0, 0, "clock_set_rate: old state=40 cpu_id=0") +
            line(1, 0, 0, "clk_set_rate:  name=raw rate=0x10") + line(1, 0, 6, "cpu_idle: state=0 cpu_id=2") +
            line(1, 0, 4, "cpu_frequency: state=900 cpu_id=2") +
            line(1, 0, 2, "cpu_idle: state=4294967295 cpu_id=2") + line(1, 0, 5, "clk_disable: bus") +
            line(1, 0, 8, "cpu_frequency_limits: min=500 max=900 cpu_id=2") +
            line(1, 0, 9, "cpuhp_enter: cpu: 0001 target:   0 step: 5 (f)") +
            line(1, 0, 10, "thermal_temperature: thermal_zone=big cores id=0 temp_prev=1 temp=41500"));
        QCOMPARE(rowsOf(*data, "residency", {"scope", "khz", "total_ns", "active_ns"}).mid(0, 2),
                 (QStringList{"cpu 500 4 2", "cpu 900 6 2"}));
        QCOMPARE(rowsOf(*data, "clocks", {"name", "avg_hz"}),
                 (QStringList{"bus 3000000000", "old 40", "raw 16"}));
        const auto level = [&](Role role) {
            return toLevel(eventsOf(*data, data->tracksWith(role).at(0)).at(0).value);
        };
        QCOMPARE(level(Role::LowestFrequency), 500);
        QCOMPARE(level(Role::HighestFrequency), 900);
        QCOMPARE(level(Role::Temperature), 41.5);
        QVERIFY(data->findName("big cores"));
        QCOMPARE(totalOf(*data, Role::Offline), Millisecond);
    }

    void readsTextHoweverItIsWrapped_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        const QByteArray first = switchLine(0, 0, 0, "R", 1);
        const QByteArray second = switchLine(0, 5, 1, "S", 0);
        const auto replaced = [](QByteArray text, const char* lineEnd) {
            return text.replace("\n", lineEnd);
        };
        const QByteArray packed = qCompress(first + second).mid(4);
        const QByteArray page = "<!DOCTYPE html>\n<script>/^<script class=\"trace-data\"/\n</script>\n";
        const QByteArray block = "  <script class=\"trace-data\" type=\"application/text\">\n";
        QTest::newRow("saved on Windows")
            << "\xef\xbb\xbf" + replaced("My trace\n\n" + first + "\n" + second, "\r\n");
        QTest::newRow("with a stack") << first + " => schedule\n => do_idle\n" + second;
        QTest::newRow("atrace") << "capturing trace... done\nTRACE:\n" + first + second;
        QTest::newRow("atrace -z") << "TRACE:\n" + packed;
        QTest::newRow("atrace -z through a terminal") << replaced("TRACE:\n" + packed, "\r\n");
        QTest::newRow("blocks") << page + block + second + "</script>\n" + block +
                                       "{\"traceEvents\": []}</script>\n" + block + first + "</script>";
        QTest::newRow("old page")
            << page + "  var linuxPerfData = \"\\\n" + replaced(first + second, "\\n\\\n") +
                   " dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n\";\n";
    }

    void readsTextHoweverItIsWrapped()
    {
        QFETCH(QByteArray, bytes);
        QCOMPARE(rowsOf(*import(bytes), "summary", {"start_ns", "duration_ns", "cpu_ns"}),
                 QStringList{"1000 5 5"});
        QVERIFY(importFile()->info().state == SessionState::Complete);
    }

    void tellsACutLineFromAWholeOne()
    {
        const QByteArray line = " sh-7 [000] 1.5: sched_migrate_task: comm=sh pid=7 dest_cpu=1";
        const auto stateAfter = [&](const QByteArray& last) {
            return import(line + "\n" + last)->info().state;
        };
        QVERIFY(stateAfter(line) == SessionState::Complete);
        for (int missing = 1; missing < line.size() - 1; ++missing)
            QVERIFY2(stateAfter(line.chopped(missing)) == SessionState::Interrupted, line.chopped(missing));
    }

    void takesProcessesFromTheirListing()
    {
        const SnapshotPtr data = import("PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\nu0 10 1 5 "
                                        "5 poll 0 S com.example.app main\n"
                                        "USER PID TID CMD\nu0 10 11 Render Thread\n# tracer: nop\n" +
                                        marker(11, 0, "hello"));
        QCOMPARE(rowsOf(*data, "threads", {"pid", "tid", "name"}), QStringList{"10 11 Render Thread"});
        QCOMPARE(rowsOf(*data, "processes", {"name"}), QStringList{"com.example.app"});
    }

    void saysWhenTimesAreTicks()
    {
        DWELL_CONTAINS(caveatsOf(*import("a-1 [000] d..2   17: cpu_idle: state=0 cpu_id=0\n")), "ticks");
    }
};

DWELL_TEST(KernelImportTest);
#include "KernelImportTest.moc"
