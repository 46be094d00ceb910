#include "app/gui/charts/PlotWidget.h"
#include "app/gui/timeline/Rows.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/TableText.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/WorkedFrequencies.h"

#include <QComboBox>
#include <QLabel>
#include <QPainter>
#include <QPlainTextEdit>

namespace dwell::test {

class FrequencyViewTest : public QObject {
    Q_OBJECT

    static PlotWidget& plotIn(Desk& desk, const QString& panel)
    {
        return *desk.panel(panel).findChild<PlotWidget*>();
    }

    static QString residencyIn(Desk& desk, std::string_view column)
    {
        return textOf(plotIn(desk, "residency-bars").plot().table, {"cpus", "khz", column});
    }

    static QImage pictureOfASecond(double active)
    {
        const Plot plot{.categories = {"500 MHz"},
                        .series = {{"Total", &Theme::series, {1e9}}, {"Active", &Theme::running, {active}}},
                        .isGrouped = true};
        QImage image{sizeOnPaper(plot), QImage::Format_RGB32};
        image.fill(Qt::white);
        QPainter painter{&image};
        paintOnPaper(plot, painter, image.rect());
        return image;
    }

    const WorkedFrequencies m_worked;
    const QString m_file = QString::fromStdString(m_worked.path());

private slots:
    void init() { Desk::forgetEverything(); }

    void followsTheChoicesAndTheSelection()
    {
        Desk desk;
        desk.open(m_file);
        desk.chooseTab("Frequency");
        PlotWidget& overTime = plotIn(desk, "frequency-over-time");
        const Plot line = overTime.plot().parts.at(0);
        QCOMPARE(line.title, "CPUs 0-1");
        QCOMPARE(line.average, 750'000.0);
        QCOMPARE(textOf(overTime.plot().table, {"from_ns", "to_ns", "khz"}),
                 "10 40 500000; 40 85 1000000; 85 100 500000");
        QVERIFY((line.bands == std::vector<TimeRange>{{40 * Millisecond, 80 * Millisecond}}));
        QVERIFY((line.unknown == std::vector<TimeRange>{{0, 10 * Millisecond}}));
        QCOMPARE(residencyIn(desk, "active_ns"), "0,1 500000 20; 0,1 1000000 40");

        desk.find<QComboBox>("residencyMeasure").setCurrentText("Percent");
        desk.find<QComboBox>("frequencyChoice").setCurrentText("CPU 1");
        QCOMPARE(residencyIn(desk, "active_percent"), "1 500000 0; 1 1000000 100");

        desk.panel("frequency-over-time");
        QTest::mousePress(&overTime, Qt::LeftButton, {}, overTime.areaOfBar(500).center());
        QTest::mouseRelease(&overTime, Qt::LeftButton, {}, overTime.areaOfBar(800).center());
        QCOMPARE(residencyIn(desk, "total_percent"), "1 1000000 100");

        desk.find<QComboBox>("frequencyChoice").setCurrentText("Each CPU");
        desk.model().select({.zone = m_worked.data->findName("decode")});
        QCOMPARE(residencyIn(desk, "total_percent"), "0 500000 20; 0 1000000 80");
    }

    void savesCorrectedDomains()
    {
        const WorkedFrequencies own;
        const QString file = QString::fromStdString(own.path());
        Desk desk;
        desk.open(file);
        desk.chooseTab("Frequency");
        DWELL_CONTAINS(desk.find<QLabel>("frequencySetting").text(), "1 domain, guessed");
        desk.click("Domains…");
        desk.find<QPlainTextEdit>("domains").setPlainText("0-1\n1");
        desk.click("OK");
        DWELL_CONTAINS(desk.find<QLabel>("domainProblem").text(), "CPU 1 is in two");
        desk.find<QPlainTextEdit>("domains").setPlainText("0\n\n1\n");
        desk.click("OK");
        QCOMPARE(residencyIn(desk, "active_ns"), "0 500000 20; 0 1000000 20; 1 500000 0; 1 1000000 30");
        waitUntil("the domains to be saved", [&] { return reportRows(file, "frequency").size() == 4; });
    }

    void saysThatThereIsNoFrequency()
    {
        const KnownSession known;
        Desk desk;
        desk.open(known.file());
        desk.chooseTab("Frequency");
        QVERIFY(std::ranges::any_of(desk.window().findChildren<QLabel*>(), [](const QLabel* label) {
            return label->isVisible() && label->text().contains("The CPU frequency was not recorded");
        }));
    }

    void timelineHasARowForEachDomain()
    {
        QStringList names;
        for (const timeline::Section& section :
             timeline::rowsOf(*m_worked.data, {.others = false}, 16).sections)
            names.append(QString::fromStdString(timeline::nameOf(*m_worked.data, section.id)));
        DWELL_CONTAINS(names.join('|'),
                       "Frequency|CPUs 0-1|Overutilized|Idle states|CPU 0 idle|CPU 1 idle|Clocks|bus|");
    }

    void drawsCharts_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("label");
        QTest::addColumn<QString>("row");
        QTest::newRow("frequency") << QStringList{"frequency", "--cpu", "1"} << "Overutilized"
                                   << "\n1,40000000,85000000,";
        QTest::newRow("residency") << QStringList{"residency", "--per-cpu", "--compact", "--percent"}
                                   << "1000 MHz" << "\n1,500000,50,0";
        QTest::newRow("transitions") << QStringList{"transitions", "--rate"} << "10/s" << "\"0,1\",500000,10";
        QTest::newRow("idle-states") << QStringList{"idle-states"} << "state 1" << "\n0,state 1,1,30000000";
        QTest::newRow("clocks") << QStringList{"clocks", "--clock", "bus"} << "over the 80.0 ms known"
                                << "\nbus,50000000,70000000,0,";
    }

    void drawsCharts()
    {
        QFETCH(QStringList, arguments);
        QFETCH(QString, label);
        QFETCH(QString, row);
        const QTemporaryDir folder;
        for (const auto& [name, expected] : {std::pair{"chart.svg", label}, {"chart.csv", row}}) {
            QCOMPARE(runDwell(QStringList{"chart", m_file, "-o", folder.filePath(name)} + arguments).errors,
                     "");
            DWELL_CONTAINS(contentOf(folder.filePath(name)), expected);
        }
    }

    void aBriefResidencyDoesNotLookLikeNone()
    {
        QCOMPARE(pictureOfASecond(0), pictureOfASecond(0));
        QVERIFY(pictureOfASecond(1) != pictureOfASecond(0));
    }

    void totalAndActiveStayApartWithoutColor()
    {
        const QImage image = pictureOfASecond(1e9);
        const auto rowsIn = [&](const QColor& color) {
            std::vector<int> rows;
            for (int y = 0; y < image.height(); ++y) {
                if (image.pixelColor(image.width() / 2, y) == color)
                    rows.push_back(y);
            }
            return rows;
        };
        const std::vector<int> total = rowsIn(Theme::paper().series);
        const std::vector<int> active = rowsIn(Theme::paper().running);
        QVERIFY(!total.empty() && !active.empty());
        QCOMPARE(active.front() - total.back(), 2);
    }

    void refusesACpuInNoDomain()
    {
        const QTemporaryDir folder;
        const Outcome outcome =
            runDwell({"chart", m_file, "residency", "--domain", "7", "-o", folder.filePath("a.png")});
        QCOMPARE(outcome.status, 2);
        DWELL_CONTAINS(outcome.errors, "CPU 7 is in no frequency domain");
    }
};

DWELL_TEST(FrequencyViewTest);

} // namespace dwell::test

#include "FrequencyViewTest.moc"
