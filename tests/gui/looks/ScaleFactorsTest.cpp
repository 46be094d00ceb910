#include "app/gui/charts/PlotWidget.h"
#include "app/gui/stacks/FlameWidget.h"
#include "app/gui/timeline/Canvas.h"
#include "tests/gui/window/Desk.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QApplication>
#include <QPainter>
#include <QScreen>
#include <QWindow>

namespace dwell::test {
namespace {

// How steep the edges are from left to right, from 0 to 1.
double steepnessOf(const QImage& picture)
{
    double steps = 0;
    double squares = 0;
    int darkest = 255;
    int lightest = 0;
    for (int y = 0; y < picture.height(); ++y) {
        for (int x = 1; x < picture.width(); ++x) {
            const int grey = qGray(picture.pixel(x, y));
            const int step = std::abs(grey - qGray(picture.pixel(x - 1, y)));
            steps += step;
            squares += step * step;
            darkest = std::min(darkest, grey);
            lightest = std::max(lightest, grey);
        }
    }
    return steps > 0 ? squares / steps / (lightest - darkest) : 0;
}

// The share of the rows with ink that repeat the row above.
double blockinessOf(const QImage& picture)
{
    int inked = 0;
    int repeated = 0;
    for (int y = 1; y < picture.height(); ++y) {
        const QImage row = picture.copy(0, y, picture.width(), 1);
        if (steepnessOf(row) > 0) {
            ++inked;
            repeated += row == picture.copy(0, y - 1, picture.width(), 1) ? 1 : 0;
        }
    }
    return inked > 0 ? double(repeated) / inked : 1;
}

// Sharp text is neither smeared nor made of enlarged pixels.
bool isSharp(const QImage& text)
{
    return steepnessOf(text) > 0.46 && blockinessOf(text) < 0.1;
}

QImage textAt(double scale)
{
    QImage picture{QSize{160, 20} * scale, QImage::Format_RGB32};
    picture.setDevicePixelRatio(scale);
    picture.fill(Qt::white);
    QPainter{&picture}.drawText(2, 14, "Running workers 0.25");
    return picture;
}

// The first and last device pixel of this colour in a row.
std::pair<int, int> extentOf(const QImage& picture, int y, QRgb color)
{
    std::pair extent{-1, -1};
    for (int x = 0; x < picture.width(); ++x) {
        if (picture.pixel(x, y) == color)
            extent = {extent.first < 0 ? x : extent.first, x};
    }
    return extent;
}

void clickPixel(QWidget& widget, QPoint pixel)
{
    const QPointF position = (QPointF{pixel} + QPointF{0.5, 0.5}) / widget.devicePixelRatioF();
    for (const QEvent::Type type : {QEvent::MouseButtonPress, QEvent::MouseButtonRelease}) {
        QMouseEvent event{type,
                          position,
                          widget.mapToGlobal(position),
                          Qt::LeftButton,
                          type == QEvent::MouseButtonPress ? Qt::LeftButton : Qt::NoButton,
                          {}};
        QApplication::sendEvent(&widget, &event);
    }
}

} // namespace

// One window moves between the monitors of screens.json, and must look and answer right on each.
class ScaleFactorsTest : public QObject {
    Q_OBJECT

    void onEachMonitor(const QString& view, const std::function<void(Desk&, double)>& check)
    {
        Desk desk;
        desk.open(QString::fromStdString(m_session.path()));
        desk.chooseTab(view);
        QCOMPARE(QGuiApplication::screens().size(), 3);
        for (const int index : {0, 1, 2, 0}) {
            QScreen* screen = QGuiApplication::screens()[index];
            desk.window().windowHandle()->setScreen(screen);
            desk.window().setGeometry({screen->geometry().topLeft() + QPoint{8, 8}, QSize{1366, 768}});
            QCoreApplication::processEvents();
            QCOMPARE(desk.window().devicePixelRatioF(), screen->name().toDouble());
            check(desk, screen->name().toDouble());
        }
    }

    SessionFixture m_session;

private slots:
    void initTestCase()
    {
        const ThreadId thread = m_session.addThread("running-workers");
        m_session.addZone(thread, 0, "decode", {333 * Millisecond, 617 * Millisecond});
        m_session.addZone(thread, 0, "brief", {700 * Millisecond, 700 * Millisecond + 1});
        m_session.builder().lane(m_session.track(thread, Role::Running)).append({.start = 0, .end = Second});
        for (Nanos index = 0; index < 1000; ++index)
            m_session.samples().addSample(thread, (index + 1) * Millisecond,
                                          m_session.stack(index < 617 ? "main;running_workers" : "main;sort"),
                                          Millisecond);
        m_session.finish(Second);
    }

    void init() { Desk::forgetEverything(); }

    void enlargedTextWouldBeNoticed()
    {
        for (const double scale : {1.25, 2.0}) {
            QVERIFY(isSharp(textAt(scale)));
            for (const auto mode : {Qt::FastTransformation, Qt::SmoothTransformation}) {
                QVERIFY(!isSharp(textAt(1).scaled(textAt(scale).size(), Qt::IgnoreAspectRatio, mode)));
            }
        }
    }

    void timeline()
    {
        onEachMonitor("Timeline", [](Desk& desk, double scale) {
            auto& canvas = desk.find<timeline::Canvas>();
            canvas.setCurrent({});
            const QImage picture = canvas.viewport()->grab().toImage();
            const timeline::Scene& scene = canvas.scene();
            const auto zones = std::ranges::find(scene.rows, timeline::RowKind::Spans,
                                                 [](const auto& layout) { return layout.row.kind; });
            const int y = scene.yOf(zones->row.top) + 1;
            QVERIFY(isSharp(picture.copy(int(40 * scale), y, int(90 * scale), zones->row.height - 2)));

            // A box leaves its last column free, to stand apart from the next.
            const auto [left, right] = extentOf(picture, y, canvas.look().theme.spanColor("decode").rgb());
            QVERIFY(std::abs(left - scene.plot.left() - 0.333 * scene.plot.width()) <= 1);
            for (const int x : {left - 1, left, right + 2, right + 1}) {
                clickPixel(*canvas.viewport(), {x, y});
                QCOMPARE(canvas.current() && canvas.current()->range.begin == 333 * Millisecond,
                         x >= left && x <= right + 1);
            }
        });
    }

    void flameGraph()
    {
        onEachMonitor("Stacks", [](Desk& desk, double scale) {
            desk.model().select({});
            auto& flame = *desk.panel("flame").findChild<FlameWidget*>();
            const QImage picture = flame.viewport()->grab().toImage();
            const int line = qRound(flame.rectOf(BranchId::Root).height() * scale);
            const int y = 2 * line + 3;
            QVERIFY(isSharp(picture.copy(2, y, int(90 * scale), line - 6)));

            int second = extentOf(picture, y, picture.pixel(1, y)).second + 1;
            while (picture.pixelColor(second, y) == Theme::of(flame.palette()).background)
                ++second;
            QVERIFY2(std::abs(second - 0.617 * flame.columns()) <= 1,
                     qPrintable(QString{"%1 of %2"}.arg(second).arg(flame.columns())));
            for (const auto& [x, name] : {std::pair{second - 1, "running_workers"}, {second, "sort"}}) {
                clickPixel(*flame.viewport(), {x, y});
                QCOMPARE((*desk.model().snapshot()->stacks())[desk.model().selection().function.value()].name,
                         name);
            }
        });
    }

    void chart()
    {
        onEachMonitor("Threads", [](Desk& desk, double scale) {
            desk.model().select({});
            auto& bars = *desk.panel("thread-bars").findChild<PlotWidget*>();
            QCoreApplication::processEvents();
            const QImage picture = bars.grab().toImage();
            const QRect bar = bars.areaOfBar(0);
            const int x = qRound((bar.left() + 5) * scale);
            QVERIFY(isSharp(picture.copy(0, qRound(bar.top() * scale), x - int(15 * scale),
                                         qRound(bar.height() * scale))));

            const auto [top, bottom] = extentOf(
                picture.transformed({0, 1, 1, 0, 0, 0}).copy(0, x, qRound((bar.bottom() + 10) * scale), 1), 0,
                Theme::of(bars.palette()).running.rgb());
            for (const int y : {top - 1, top, bottom + 1, bottom}) {
                desk.model().select({});
                clickPixel(bars, {x, y});
                QCOMPARE(desk.model().selection().threads.size(), y >= top && y <= bottom ? 1 : 0);
            }
        });
    }
};

DWELL_TEST(ScaleFactorsTest);

} // namespace dwell::test

#include "ScaleFactorsTest.moc"
