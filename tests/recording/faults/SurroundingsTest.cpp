#include "collectors/arena/TickClock.h"
#include "core/operators/threads/ThreadTimes.h"
#include "tests/recording/faults/Faults.h"

#include <QXmlStreamReader>

#include <csignal>

using namespace dwell;
using namespace dwell::test;

// Programs and machines of the kinds that have broken other profilers.
class SurroundingsTest : public QObject {
    Q_OBJECT

private slots:
    void oddThreadNamesStayTextInEveryOutput()
    {
        const UserFolder folder{User::Ordinary};
        const QStringList names{"a) b", "\"q\", <b>&", "=1+1", "two\nlines", "\x1b[2J"};
        QCOMPARE(folder.record(QStringList{folder.target("oddities"), "names"} + names).status, 0);
        const QJsonArray rows = reportRows(folder.session(), "threads");
        for (const QString& name : names)
            QVERIFY(rowWhere(rows, "name", name)["running_ns"].toInteger() > 0);

        const QByteArray text = runDwell({"report", folder.session(), "threads"}).output;
        QVERIFY2(text.contains("<b>&") && !text.contains('\x1b') && !text.contains("\nlines"), text);
        putBytes(folder.path("a.csv"),
                 runDwell({"report", folder.session(), "threads", "--format", "csv"}).output);
        QCOMPARE(run("sqlite3", {":memory:", ".import --csv " + folder.path("a.csv") + " t",
                                 "SELECT count(*) FROM t WHERE running_ns + 0 > 0 AND name IN "
                                 "('a) b', '\"q\", <b>&', '''=1+1', 'two' || char(10) || 'lines')"})
                     .output,
                 "4\n");

        if (!QFile::exists(dwellProgram() + "-gui"))
            QSKIP("charts need the window");
        QCOMPARE(runDwell({"chart", folder.session(), "threads", "-o", folder.path("a.svg")}).status, 0);
        QXmlStreamReader svg{bytesOf(folder.path("a.svg"))};
        QString words;
        while (!svg.atEnd())
            words += svg.readNext() == QXmlStreamReader::Characters ? svg.text().toString() : QString{};
        QVERIFY2(!svg.hasError(), qPrintable(svg.errorString()));
        DWELL_CONTAINS(words, "\"q\", <b>&");
    }

    // Recorded or not, for a child that is not recorded makes new memory, and closes its parent's.
    void theProbeLeavesAReusedDescriptorAlone()
    {
        const UserFolder folder{User::PerfRefused};
        const QString file = folder.path("precious");
        putBytes(file, "precious");
        QVERIFY(QFile::setPermissions(file, QFile::Permissions{0x666}));
        const QStringList command{folder.target("faulty"), "noise=1", "reuse=" + file, "noise=300000",
                                  "forks=3"};
        QCOMPARE(folder.run(command).status, 0);
        QCOMPARE(folder.record(command).status, 0);
        QCOMPARE(bytesOf(file), "precious");
        QCOMPARE(zonesIn(*openSession(folder.session())), 300'004);
    }

    void zonesFollowTheClockWhereTheCounterIsUnreliable()
    {
        const UserFolder folder{User::Root};
        constexpr auto Sources = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
        putBytes(folder.path("sources"), "hpet acpi_pm \n");
        if (!keepMountsPrivate() ||
            ::mount(qPrintable(folder.path("sources")), Sources, nullptr, MS_BIND, nullptr) != 0)
            QSKIP("hiding the counter needs root");
        const bool wasReliable = isCounterReliable();
        const Outcome outcome = folder.record({folder.target("probed"), "everything"});
        ::umount2(Sources, MNT_DETACH);
        QVERIFY(!wasReliable);

        // Two readings of the clock around the zone "sleep", and two inside it.
        const QList<QByteArray> times = outcome.output.split(' ');
        QCOMPARE(times.size(), 4);
        const SnapshotPtr data = openSession(folder.session());
        const Event sleep = eventsOf(*data, data->tracksWith(Role::Zones).front()).back();
        QVERIFY(times[0].toLongLong() <= sleep.start && sleep.start <= times[1].toLongLong());
        QVERIFY(times[2].toLongLong() <= sleep.end && sleep.end <= times[3].toLongLong());
        QCOMPARE(rowWhere(reportRows(folder.session(), "zones"), "name", "inner")["count"], 1000);
    }

    // The child works and exits while the recorder is stopped, so its last poll is long before its end.
    void whatAPolledThreadDidLastIsUnknownAndNotSleep()
    {
        const UserFolder folder{User::PerfRefused};
        BackgroundProcess recorder;
        folder.start(recorder, folder.recordCommand({"--no-preload", "sh", "-c",
                                                     "\"$0\" wait work=300; echo 0; read line",
                                                     folder.target("faulty")}));
        const int child = awaitTarget(recorder);
        const auto threadIn = [child](const Snapshot& data) {
            const auto& threads = data.catalog().threads;
            return std::size_t(std::ranges::find(threads, child, &Thread::tid) - threads.begin());
        };
        await("a poll of the child", [&] {
            const SnapshotPtr data =
                QFile::exists(folder.session()) ? openSession(folder.session()) : nullptr;
            return data && threadIn(*data) < data->catalog().threads.size() &&
                   hasPolledStates(*data, ThreadId(threadIn(*data)));
        });
        ::kill(int(recorder.processId()), SIGSTOP);
        await("the stop",
              [&] { return bytesOf(QString{"/proc/%1/stat"}.arg(recorder.processId())).contains(") T "); });
        const Nanos released = monotonicNow();
        releaseTarget(recorder);
        awaitTarget(recorder);
        const Nanos exited = monotonicNow();
        ::kill(int(recorder.processId()), SIGCONT);
        releaseTarget(recorder);
        const Outcome outcome = outcomeOf(recorder);
        QVERIFY2(outcome.errors.contains("no events lost"), outcome.errors);

        const SnapshotPtr data = openSession(folder.session());
        const ThreadTimes times = threadTimesIn(*data, ThreadId(threadIn(*data)), {released, exited});
        QCOMPARE(times.sleeping, 0);
        QVERIFY(times.unknown + times.running >= 300 * Millisecond);
    }
};

DWELL_TEST(SurroundingsTest);
#include "SurroundingsTest.moc"
