#include "app/gui/timeline/TimelineView.h"
#include "app/gui/timeline/Canvas.h"
#include "app/gui/timeline/DetailsDrawer.h"
#include "app/gui/widgets/History.h"
#include "core/base/Error.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QScrollBar>
#include <QSettings>
#include <QSignalSpy>
#include <QTest>
#include <QTextDocument>

#include <semaphore>

using namespace dwell;
using namespace dwell::timeline;
using dwell::test::SessionFixture;

namespace {

constexpr Nanos Slot = 100 * Millisecond;
constexpr auto Markup = "<b>a&b</b>";

// Ten slots on the first thread, each with a decode of 10, 11, ... 19 ms. The last of 200 threads has a zone.
SnapshotPtr makeSession(SessionFixture& fixture)
{
    SessionBuilder& builder = fixture.builder();
    const ThreadId radio = fixture.addThread("radio");
    const TrackId zones = fixture.track(radio, Role::Zones);
    for (Nanos start = 0; start < 10 * Slot; start += Slot) {
        const Nanos length = 10 * Millisecond + start / 100;
        builder.lane(zones).append(
            {start, start + 80 * Millisecond, builder.intern("slot"), builder.intern("dec"), length});
        builder.lane(zones, 1).append({start + 10 * Millisecond,
                                       start + 10 * Millisecond + length,
                                       builder.intern("decode"),
                                       {},
                                       0,
                                       42});
        builder.lane(fixture.track(radio, Role::Running)).append({start, start + 15 * Millisecond});
    }
    for (int number = 1; number < 199; ++number)
        fixture.addThread("worker-" + std::to_string(number));
    fixture.addZone(fixture.addThread(Markup), 0, Markup, {Slot, 2 * Slot});
    return fixture.finish(Second);
}

struct Driver {
    explicit Driver(SnapshotPtr data) : session{std::move(data)}
    {
        view.resize(1200, 600);
        view.show();
        view.activateWindow();
        canvas.setFocus();
        if (!QTest::qWaitForWindowActive(&view))
            throw std::runtime_error{"the window did not open"};
    }

    // In the given row from the top; the first is the process's.
    QPoint pointAt(Nanos time, std::size_t row)
    {
        const Scene& scene = canvas.scene();
        return scene.rectOf(scene.rows.at(row).row, scene.viewport.runOf({time, time})).center() /
               canvas.look().scale;
    }
    QPoint nameAt(std::size_t row) { return {100, pointAt(range().begin, row).y()}; }
    TimeRange range() const { return canvas.navigator().view(); }
    bool isNear(Nanos time, Nanos wanted) const { return std::abs(time - wanted) <= Second / 400; }
    std::optional<Nanos> currentStart() const
    {
        return canvas.current() ? std::optional{canvas.current()->range.begin} : std::nullopt;
    }

    void click(QPoint point, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::mouseClick(canvas.viewport(), Qt::LeftButton, modifiers, point);
    }
    void key(Qt::Key code, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::keyClick(&canvas, code, modifiers);
    }
    void drag(Qt::MouseButton button, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::mousePress(canvas.viewport(), button, modifiers, from);
        QTest::mouseMove(canvas.viewport(), to);
        QTest::mouseRelease(canvas.viewport(), button, modifiers, to);
    }
    void wheel(QPoint point, int notches, Qt::KeyboardModifiers modifiers = {})
    {
        QWheelEvent event{point, point, {}, {0, 120 * notches}, {}, modifiers, Qt::NoScrollPhase, false};
        QApplication::sendEvent(canvas.viewport(), &event);
    }
    std::string fact(std::string_view label) const
    {
        const std::vector<Fact>& facts = drawer.details().facts;
        const auto found = std::ranges::find(facts, label, &Fact::label);
        return found == facts.end() ? "absent" : found->value;
    }

    SessionModel session;
    TimelineView view{session};
    History history{view};
    Canvas& canvas = *view.findChild<Canvas*>();
    DetailsDrawer& drawer = *view.findChild<DetailsDrawer*>();
};

} // namespace

class TimelineViewTest : public QObject {
    Q_OBJECT

    SnapshotPtr m_data;
    std::unique_ptr<SessionFixture> m_fixture;

private slots:
    void initTestCase()
    {
        m_fixture = std::make_unique<SessionFixture>();
        m_data = makeSession(*m_fixture);
    }

    void clickShowsDetailsAndKeysStep()
    {
        Driver user{m_data};
        user.click(user.pointAt(715 * Millisecond, 2));
        QVERIFY(user.drawer.isVisible());
        QCOMPARE(user.drawer.details().title, "decode");
        QCOMPARE(user.fact("Duration"), "17.0 ms");
        QCOMPARE(user.fact("Start"), "710.000 000 ms");
        QCOMPARE(user.fact("Value"), "42");
        QCOMPARE(user.fact("Tag"), "dec");
        QCOMPARE(user.fact("Parent"), "slot");
        QCOMPARE(user.drawer.details().times->running, 5 * Millisecond);
        QTRY_COMPARE(user.fact("Rank"), "3 of 10, longer than 70.0%");

        user.key(Qt::Key_Period);
        QCOMPARE(user.currentStart(), 810 * Millisecond);
        user.key(Qt::Key_Comma);
        user.key(Qt::Key_F);
        QVERIFY(user.range().contains({710 * Millisecond, 727 * Millisecond}));
        QCOMPARE_LT(user.range().length(), 25 * Millisecond);
        QCOMPARE(user.session.selection(), Selection{});
        user.key(Qt::Key_Escape);
        QVERIFY(!user.drawer.isVisible());
    }

    void dragsSelectZoomAndPan()
    {
        Driver user{m_data};
        user.drag(Qt::LeftButton, user.pointAt(4 * Slot, 1), user.pointAt(2 * Slot, 3));
        const TimeRange selected = user.session.selection().range.value();
        QVERIFY(user.isNear(selected.begin, 2 * Slot) && user.isNear(selected.end, 4 * Slot));
        QCOMPARE(user.range(), m_data->range());

        user.drag(Qt::MiddleButton, user.pointAt(5 * Slot, 1), user.pointAt(7 * Slot, 1));
        const TimeRange zoomed = user.range();
        QVERIFY(user.isNear(zoomed.begin, 5 * Slot) && user.isNear(zoomed.end, 7 * Slot));
        user.drag(Qt::RightButton, user.pointAt(650 * Millisecond, 1), user.pointAt(550 * Millisecond, 1));
        QVERIFY(user.isNear(user.range().begin, 6 * Slot));
        QVERIFY(!user.view.findChild<QMenu*>());
        user.drag(Qt::LeftButton, user.pointAt(650 * Millisecond, 1), user.pointAt(700 * Millisecond, 1),
                  Qt::ShiftModifier);
        QVERIFY(user.isNear(user.range().begin, 550 * Millisecond));
        QCOMPARE(user.session.selection().range, selected);

        user.history.goBack();
        user.history.goBack();
        QCOMPARE(user.range(), zoomed);
        user.key(Qt::Key_Home);
        QCOMPARE(user.range(), m_data->range());
        user.key(Qt::Key_Escape);
        QCOMPARE(user.session.selection(), Selection{});
        user.session.undo();
        QCOMPARE(user.session.selection().range, selected);
    }

    void wheelZoomsAtThePointerOrScrolls()
    {
        Driver user{m_data};
        const QPoint point = user.pointAt(3 * Slot, 1);
        user.wheel(point, 4);
        const TimeRange zoomed = user.range();
        QCOMPARE_LT(zoomed.length(), Second / 2);
        QVERIFY(user.isNear(user.canvas.timeAt(point), 3 * Slot));
        user.wheel({50, point.y()}, -1);
        const int scrolled = user.canvas.verticalScrollBar()->value();
        QCOMPARE_GT(scrolled, 0);

        QSettings{}.setValue("timeline/wheelScrolls", true);
        const auto restore = qScopeGuard([] { QSettings{}.remove("timeline/wheelScrolls"); });
        user.wheel(point, -1);
        QCOMPARE_GT(user.canvas.verticalScrollBar()->value(), scrolled);
        QCOMPARE(user.range(), zoomed);
        user.wheel(point, 1, Qt::ControlModifier);
        QCOMPARE_LT(user.range().length(), zoomed.length());

        QScrollBar* bar = user.canvas.horizontalScrollBar();
        bar->setValue(bar->maximum());
        QCOMPARE(user.range().end, Second);
    }

    void keysCountByPosition()
    {
        Driver user{m_data};
        const auto tap = [&](Qt::Key key, quint32 scanCode) {
            for (const QEvent::Type type : {QEvent::KeyPress, QEvent::KeyRelease}) {
                QKeyEvent event{type, key, {}, scanCode, 0, 0};
                QApplication::sendEvent(&user.canvas, &event);
            }
        };
        // A French keyboard has Z where W is, W where Z is, and & on the key for 1.
        tap(Qt::Key_W, 52);
        QCOMPARE(user.range(), m_data->range());
        tap(Qt::Key_Z, 25);
        const TimeRange zoomed = user.range();
        QCOMPARE_LT(zoomed.length(), Second);
        user.key(Qt::Key_Right);
        QCOMPARE_GT(user.range().begin, zoomed.begin);

        user.click(user.pointAt(395 * Millisecond, 1));
        tap(Qt::Key_Ampersand, 10);
        user.click(user.pointAt(695 * Millisecond, 1));
        user.key(Qt::Key_2);
        QVERIFY(user.isNear(user.canvas.markers()[1].value() - user.canvas.markers()[0].value(), 3 * Slot));
    }

    void namesSelectAndArrowsFold()
    {
        Driver user{m_data};
        user.click(user.nameAt(4));
        user.click(user.nameAt(1), Qt::ControlModifier);
        QCOMPARE(user.session.selection().threads, (std::vector{ThreadId{0}, ThreadId{1}}));
        user.click(user.nameAt(5));
        QCOMPARE(user.session.selection().threads, std::vector{ThreadId{2}});

        const Scene& scene = user.canvas.scene();
        QCOMPARE_LT(scene.rows.size(), 50U);
        user.click(scene.foldRectOf(scene.rows[1].section, user.canvas.look()).center() /
                   user.canvas.look().scale);
        QCOMPARE(user.canvas.scene().rows[1].row.kind, RowKind::States);
        user.click(user.nameAt(0));
        QCOMPARE(user.canvas.scene().rows.size(), 1U);
    }

    void trackFinderUnfoldsAndScrolls()
    {
        Driver user{m_data};
        user.canvas.setFolds({.others = true});
        user.view.findTrack();
        auto* field = user.view.findChild<QLineEdit*>();
        QVERIFY(field);
        QTest::keyClicks(field, "WORKER-150");
        QTest::keyClick(field, Qt::Key_Return);
        QVERIFY(std::ranges::any_of(user.canvas.scene().rows, [](const RowLayout& layout) {
            return layout.section.id == SectionId{SectionId::Thread, 150};
        }));
        QCOMPARE(user.range(), m_data->range());
    }

    void searchPrefersZonesToTagsAndWrapsAround()
    {
        Driver user{m_data};
        user.view.search("dec");
        QTRY_COMPARE(user.currentStart(), 10 * Millisecond);
        QCOMPARE(user.session.selection().zone, m_data->findName("decode"));
        QCOMPARE(user.view.completions("DE"), QStringList{"decode"});
        user.view.search("dec");
        QTRY_COMPARE(user.currentStart(), 110 * Millisecond);
        user.view.findPrevious();
        QTRY_COMPARE(user.currentStart(), 10 * Millisecond);
        user.view.findPrevious();
        QTRY_COMPARE(user.currentStart(), 910 * Millisecond);

        QSignalSpy messages{&user.view, &TimelineView::message};
        user.view.search("nothing");
        QTRY_COMPARE(messages.size(), 1);
        user.view.search({});
        QCOMPARE(user.session.selection(), Selection{});
    }

    void selectedTailStandsOutAndIsFound()
    {
        Driver user{m_data};
        user.session.select(
            {.zone = m_data->findName("decode"), .durations = TimeRange{18 * Millisecond, Forever}});
        QTRY_VERIFY(user.canvas.scene().picks);
        const Scene& scene = user.canvas.scene();
        QCOMPARE(scene.picks->at(*scene.rows[2].row.lane),
                 (std::vector<TimeRange>{{810 * Millisecond, 828 * Millisecond},
                                         {910 * Millisecond, 929 * Millisecond}}));
        const QImage picture = user.canvas.viewport()->grab().toImage();
        const auto colorAt = [&](Nanos time) {
            return picture.pixel(user.pointAt(time, 2) * picture.devicePixelRatio());
        };
        const QRgb full = user.canvas.look().theme.spanColor("decode").rgb();
        QCOMPARE(colorAt(815 * Millisecond), full);
        QVERIFY(colorAt(715 * Millisecond) != full);

        user.session.showSelection();
        QTRY_COMPARE(user.currentStart(), 910 * Millisecond);
    }

    void namesStayText()
    {
        Driver user{m_data};
        user.view.search(Markup);
        QTRY_COMPARE(user.currentStart(), Slot);
        const auto plain = [](const QString& html) {
            QTextDocument document;
            document.setHtml(html);
            return document.toPlainText();
        };
        QCOMPARE(plain(toolTipOf(*m_data, *user.canvas.current())).count(Markup), 2);
        for (const QLabel* label : user.drawer.findChildren<QLabel*>(Qt::FindDirectChildrenOnly))
            QVERIFY(plain(label->text()).contains(Markup));

        const QPoint point =
            rectOf(user.canvas.scene(), *user.canvas.current()).center() / user.canvas.look().scale;
        QTest::mouseClick(user.canvas.viewport(), Qt::RightButton, {}, point);
        const QMenu* menu = user.view.findChild<QMenu*>();
        QVERIFY(menu);
        QCOMPARE(std::ranges::count(menu->actions(), "Select every <b>a&&b</b>", &QAction::text), 1);
    }

    void followsARecordingUntilTheUserMoves()
    {
        SessionFixture fixture;
        fixture.addThread("main");
        Driver user{fixture.commit(Second)};
        QCOMPARE(user.range(), (TimeRange{0, Second}));
        user.session.setSnapshot(fixture.commit(30 * Second));
        QCOMPARE(user.range(), (TimeRange{20 * Second, 30 * Second}));
        user.key(Qt::Key_A);
        const TimeRange chosen = user.range();
        user.session.setSnapshot(fixture.commit(40 * Second));
        QCOMPARE(user.range(), chosen);
        user.key(Qt::Key_End);
        user.session.setSnapshot(fixture.commit(50 * Second));
        QCOMPARE(user.range().end, 50 * Second);

        user.session.setSnapshot(fixture.finish(60 * Second));
        QCOMPARE(user.range(), (TimeRange{0, 60 * Second}));
        const QLabel* notice = user.view.findChild<QLabel*>({}, Qt::FindDirectChildrenOnly);
        QVERIFY(notice->isVisible() && notice->text().contains("DWELL_ZONE"));
    }

    void jobsDropStaleResultsButNotRefreshedOnes()
    {
        const auto gate = std::make_shared<std::counting_semaphore<>>(0);
        const auto slow = [gate](int result) {
            return [gate, result](std::stop_token) {
                gate->acquire();
                return result;
            };
        };
        QList<int> results;
        const auto keep = [&](int result) { results << result; };
        Job<int> job;
        job.restart(slow(1), keep);
        job.restart(slow(2), keep);
        job.refresh(slow(3), keep);
        job.refresh(slow(4), keep);
        gate->release(4);
        QTRY_VERIFY(!job.isBusy());
        QCOMPARE(results, (QList{2, 4}));

        QSignalSpy failures{&job, &JobBase::failed};
        job.restart([](std::stop_token) -> int { throw Error{"cause", "remedy"}; }, keep);
        QVERIFY(failures.wait());
        QCOMPARE(failures.front().front(), "cause; remedy");

        // Destruction does not wait for work that is under way.
        const auto started = std::make_shared<std::binary_semaphore>(0);
        const auto held = std::make_shared<std::binary_semaphore>(0);
        auto doomed = std::make_unique<Job<int>>();
        doomed->restart(
            [=](std::stop_token) {
                started->release();
                held->acquire();
                return 5;
            },
            keep);
        started->acquire();
        doomed.reset();
        held->release();
        QTRY_COMPARE(held.use_count(), 1);
        QCOMPARE(results, (QList{2, 4}));
    }
};

DWELL_TEST(TimelineViewTest);
#include "TimelineViewTest.moc"
