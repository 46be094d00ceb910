#include "app/gui/charts/PlotWidget.h"
#include "app/gui/misses/OverviewBars.h"
#include "app/gui/timeline/Canvas.h"
#include "app/gui/timeline/Pins.h"
#include "storage/session/SessionReader.h"
#include "tests/gui/window/Desk.h"
#include "tests/support/Errors.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>

using namespace dwell;
using namespace dwell::test;

class MissesViewTest : public QObject {
    Q_OBJECT

    // 200 slots of 400 µs, one each millisecond. Slot 50 waits 300 µs for "<b>feeder", and slot 150 runs 500
    // µs more.
    static void write(SessionFixture& session)
    {
        SessionBuilder& builder = session.builder();
        const ThreadId radio = session.addThread("radio");
        const ThreadId feeder = session.addThread("<b>feeder");
        LaneWriter& running = builder.lane(session.track(radio, Role::Running));
        builder.lane(session.track(feeder, Role::Running))
            .append({.start = 0, .end = 200 * Millisecond, .value = 1});
        for (Nanos slot = 0; slot < 200; ++slot) {
            const Nanos start = slot * Millisecond;
            const Nanos pause = slot == 50 ? 300'000 : 0;
            const Nanos end = start + pause + (slot == 150 ? 900'000 : 400'000);
            session.addZone(radio, 0, "slot", {start, end});
            running.append({.start = start, .end = start + 100'000, .value = 0});
            running.append({.start = start + 100'000 + pause, .end = end, .value = 0});
        }
        builder.lane(session.track(radio, Role::Runnable))
            .append({.start = 50'390'000, .end = 50'400'000, .value = Value(indexOf(feeder))});
        session.finish(200 * Millisecond);
    }

    static void setDeadline(Desk& desk, const QString& text)
    {
        desk.type("deadline", text);
        QTest::keyClick(&desk.find<QLineEdit>("deadline"), Qt::Key_Return);
    }

    static void awaitText(Desk& desk, const char* label, const QString& text)
    {
        waitUntil(qPrintable(text), [&] { return desk.textOf(label).contains(text); });
    }

private slots:
    void aTypedDeadlineLeadsToEachMiss()
    {
        SessionFixture session;
        write(session);
        Desk desk;
        desk.open(session.path().c_str());
        awaitText(desk, "lateCount", "200 times");
        setDeadline(desk, "soon");
        QVERIFY(desk.model().snapshot()->info().deadlines.empty());
        setDeadline(desk, "0.6 ms");
        awaitText(desk, "lateCount", "2 of 200 late");

        desk.chooseTab("Misses");
        QCOMPARE(desk.column("causes", "Cause"), (QStringList{"work", "blocked"}));
        awaitText(desk, "verdict", "300 µs late: it ran longer in slot.");
        Desk::clickRow(desk.table("misses"), 0);
        awaitText(desk, "verdict", "100 µs late: it waited for <b>feeder.");
        DWELL_CONTAINS(desk.textOf("culprit"), "&lt;b&gt;feeder (101)");

        desk.chooseFromMenu({"Selection", "Next Miss"});
        auto& canvas = desk.find<timeline::Canvas>();
        const auto awaitSlot = [&](Nanos slot) {
            waitUntil(qPrintable("slot " + QString::number(slot)), [&] {
                return canvas.current() && canvas.current()->range.begin == slot * Millisecond;
            });
        };
        awaitSlot(50);
        awaitText(desk, "verdict", "100 µs late");
        QCOMPARE(timeline::wakeUpsIn(*desk.model().snapshot(), *canvas.current()),
                 (std::vector<timeline::WakeUp>{{ThreadId{1}, ThreadId{0}, {50'390'000, 50'400'000}}}));
        desk.chooseFromMenu({"Selection", "Next Miss"});
        awaitSlot(150);
        desk.chooseFromMenu({"Selection", "Previous Miss"});
        awaitSlot(50);

        auto& bars = desk.find<OverviewBars>();
        QTest::mouseClick(&bars, Qt::LeftButton, {}, {int(bars.xOf(150 * Millisecond)) + 2, 10});
        awaitSlot(150);
        QVERIFY(desk.model().selection() == Selection{});

        desk.chooseTab("Latency");
        desk.chooseTab("Tail");
        const Plot& tail = desk.panel("tail").findChild<PlotWidget*>()->plot();
        QCOMPARE(tail.lines.front().steps.front().mean, 200.0);
        QCOMPARE(tail.lines.front().steps.back().mean, 1.0);
        desk.chooseTab("Over time");
        const Plot& overTime = desk.panel("durations").findChild<PlotWidget*>()->plot();
        QCOMPARE(overTime.limit->position, 600'000);
        QCOMPARE(std::ranges::count_if(overTime.series.back().values, [](double value) { return value > 0; }),
                 2);
    }

    void deadlinesNotesMarkersAndPinsAreSaved()
    {
        SessionFixture session;
        write(session);
        {
            Desk desk;
            desk.open(session.path().c_str());
            setDeadline(desk, "600us/1ms");
            desk.chooseTab("Timeline");
            auto& canvas = desk.find<timeline::Canvas>();
            QTest::keyClick(&canvas, Qt::Key_1);
            QTest::keyClick(&canvas, Qt::Key_M);
            auto& dialog = desk.find<QInputDialog>();
            dialog.setTextValue("<i>gain</i> changed; it's 3 dB");
            dialog.accept();

            const timeline::Section& feeder =
                *canvas.rows().find(timeline::SectionId{timeline::SectionId::Thread, 1});
            QTest::mouseClick(canvas.viewport(), Qt::RightButton, {},
                              {400, canvas.scene().yOf(feeder.top) + 2});
            for (QAction* action : canvas.findChild<QMenu*>()->actions()) {
                if (action->text().startsWith("Pin"))
                    action->trigger();
            }
            QCOMPARE(canvas.rows().sections.at(1).id, (timeline::SectionId{timeline::SectionId::Thread, 1}));
            QCOMPARE(std::ranges::count(canvas.rows().sections, canvas.rows().sections.at(1).id,
                                        &timeline::Section::id),
                     1);
        }
        const SnapshotPtr stored = SessionReader{session.path()}.snapshot();
        QCOMPARE(stored->info().deadlines.at(*stored->findName("slot")), (Deadline{600'000, Millisecond}));
        QCOMPARE(markersOf(stored->info())[0], 100 * Millisecond);
        QCOMPARE(notesOf(stored->info()).at(100 * Millisecond), "<i>gain</i> changed; it's 3 dB");
        QCOMPARE(timeline::pinnedSections(*stored).size(), 1);
    }
};

DWELL_TEST(MissesViewTest);
#include "MissesViewTest.moc"
