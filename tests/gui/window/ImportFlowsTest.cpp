#include "app/gui/recording/SessionFiles.h"
#include "app/gui/timeline/Hit.h"
#include "core/operators/threads/CpuRuns.h"
#include "tests/gui/window/Desk.h"
#include "tests/support/Errors.h"
#include "tests/support/KernelTraces.h"
#include "tests/support/TestRegistry.h"

#include <QDir>
#include <QListWidget>

namespace dwell::test {

class ImportFlowsTest : public QObject {
    Q_OBJECT

    static std::string writeTrace(const Desk& desk)
    {
        std::string path = desk.path("board.dat").toStdString();
        writeTraceDat(path, {2000, 2, 6});
        return path;
    }

private slots:
    void init() { Desk::forgetEverything(); }

    void importsIntoAnUnsavedSession()
    {
        Desk desk;
        const std::string trace = writeTrace(desk);
        desk.chooseFromMenu({"File", "Open…"});
        desk.chooseFile(QString::fromStdString(trace));
        desk.waitUntilOpen();
        QCOMPARE(desk.session().title(), "board");
        QVERIFY(desk.textOf("state").startsWith("Unsaved"));
        QCOMPARE(desk.textOf("detail"), "Exact states and wake-ups");
        QCOMPARE(QDir{desk.path("")}.entryList(QDir::Files | QDir::Hidden), QStringList{"board.dat"});
        desk.window().open(trace);
        QCOMPARE(desk.find<QListWidget>("sessions").count(), 2);

        desk.chooseFromMenu({"File", "Save As…"});
        desk.chooseFile(desk.path("kept.dwell"));
        waitUntil("the saved session", [&] { return desk.session().title() == "kept"; });
        desk.chooseFromMenu({"File", "Close Session"});
        waitUntil("the unsaved copy to go", [] { return recordingFiles().isEmpty(); });
    }

    void importsATraceAgainOnlyOnceItHasChanged()
    {
        Desk desk;
        const QString trace = QString::fromStdString(writeTrace(desk));
        desk.open(trace);
        const std::string first = desk.session().path();
        desk.chooseFromMenu({"File", "Close Session"});
        waitUntil("the session to close", [&] { return !desk.window().currentPage(); });
        desk.open(trace);
        QCOMPARE(desk.session().path(), first);
        QCOMPARE(recentSessions().size(), 1);

        // Once while the session that was reopened is in view, and once while a new import is.
        for (const int cpus : {3, 4}) {
            writeTraceDat(trace.toStdString(), {2000 * cpus, cpus, 6});
            desk.open(trace);
            QCOMPARE(desk.model().snapshot()->info().cores, cpus);
            QCOMPARE(recentSessions().size(), cpus - 1);
        }
    }

    void showsWhatEachCpuRanAndThenTheBusiestThreads()
    {
        Desk desk;
        desk.open(QString::fromStdString(writeTrace(desk)));
        const Snapshot& data = *desk.model().snapshot();
        const timeline::Rows rows = timeline::rowsOf(data, {}, 16);
        QCOMPARE(rows.rows.size(), 1U + 2 + 6);
        QCOMPARE(timeline::nameOf(data, rows.sections[1].id), "CPU 0");

        const LaneId lane = *rows.rows[1].lane;
        const timeline::Hit hit = timeline::hitOf(data, {lane, 0, eventAt(data, lane, 0)});
        const ThreadId thread = timeline::threadRunIn(data, hit).value();
        QCOMPARE(timeline::describe(data, hit).title, data.thread(thread).name());
        QCOMPARE(threadTimesIn(data, thread, hit.range).running, hit.range.length());
        QVERIFY(std::ranges::is_sorted(
            std::span{rows.sections}.subspan(3), std::greater{}, [&](const auto& section) {
                return threadTimesIn(data, ThreadId(section.id.index), AllTime).running;
            }));
    }

    void leavesNothingWhenCancelled()
    {
        Desk desk;
        desk.window().open(writeTrace(desk));
        // No event has been handled since, so the import cannot have ended.
        desk.session().cancelImport();
        QVERIFY(desk.window().currentPage() == nullptr);
        waitUntil("the import to tidy up", [] { return recordingFiles().isEmpty(); });
    }

    void saysWhyAFileIsNoTrace()
    {
        Desk desk;
        writeFile(desk.path("letter"), "Dear reader,\n");
        desk.window().open(desk.path("letter").toStdString());
        DWELL_CONTAINS(desk.answer("OK"), "not a trace");
        waitUntil("the import to tidy up", [] { return recordingFiles().isEmpty(); });
    }
};

DWELL_TEST(ImportFlowsTest);

} // namespace dwell::test

#include "ImportFlowsTest.moc"
