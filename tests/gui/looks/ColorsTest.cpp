#include "app/gui/charts/PlotPainting.h"
#include "app/gui/widgets/Appearance.h"
#include "tests/support/TestRegistry.h"

#include <QApplication>
#include <QPalette>
#include <QTest>
#include <QVector3D>
#include <QWidget>

namespace dwell::test {
namespace {

using ColorMatrix = std::array<QVector3D, 3>;

// Normal sight, and complete protanopia, deuteranopia and tritanopia after Machado, Oliveira and Fernandes
// (2009). They apply to linear RGB.
constexpr std::array<ColorMatrix, 4> Sights{{
    {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
    {{{0.152286F, 1.052583F, -0.204868F},
      {0.114503F, 0.786281F, 0.099216F},
      {-0.003882F, -0.048116F, 1.051998F}}},
    {{{0.367322F, 0.860646F, -0.227968F},
      {0.280085F, 0.672501F, 0.047413F},
      {-0.011820F, 0.042940F, 0.968881F}}},
    {{{1.255528F, -0.076749F, -0.178779F},
      {-0.078411F, 0.930809F, 0.147602F},
      {0.004733F, 0.691367F, 0.303900F}}},
}};

// To XYZ, with white at 1.
constexpr ColorMatrix ToXyz{
    {{0.4339F, 0.3762F, 0.1899F}, {0.2126F, 0.7152F, 0.0722F}, {0.0177F, 0.1095F, 0.8728F}}};

QVector3D applied(const ColorMatrix& matrix, QVector3D color)
{
    const auto row = [&](std::size_t index) {
        return std::clamp(QVector3D::dotProduct(matrix[index], color), 0.0F, 1.0F);
    };
    return {row(0), row(1), row(2)};
}

QVector3D xyzOf(const QColor& color, const ColorMatrix& sight)
{
    const auto linear = [](float value) {
        return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
    };
    return applied(ToXyz,
                   applied(sight, {linear(color.redF()), linear(color.greenF()), linear(color.blueF())}));
}

QVector3D labOf(const QColor& color, const ColorMatrix& sight)
{
    const QVector3D xyz = xyzOf(color, sight);
    const auto curve = [&](int axis) {
        return xyz[axis] > 0.008856F ? std::cbrt(xyz[axis]) : 7.787F * xyz[axis] + 16.0F / 116;
    };
    return {116 * curve(1) - 16, 500 * (curve(0) - curve(1)), 200 * (curve(1) - curve(2))};
}

// In CIELAB, for the sight that tells them apart least. About 2 can just be noticed.
float distanceOf(const QColor& first, const QColor& second)
{
    float least = 1000;
    for (const ColorMatrix& sight : Sights)
        least = std::min(least, labOf(first, sight).distanceToPoint(labOf(second, sight)));
    return least;
}

// As WCAG defines it, which asks 4.5 of text.
float contrastOf(const QColor& first, const QColor& second)
{
    const auto [dark, light] = std::minmax({xyzOf(first, Sights[0]).y(), xyzOf(second, Sights[0]).y()});
    return (light + 0.05F) / (dark + 0.05F);
}

} // namespace

class ColorsTest : public QObject {
    Q_OBJECT

    static constexpr float Distinct = 20;
    Theme m_theme;

private slots:
    void initTestCase_data()
    {
        QTest::addColumn<int>("appearance");
        QTest::newRow("light") << int(Appearance::Light);
        QTest::newRow("dark") << int(Appearance::Dark);
    }

    void init()
    {
        QFETCH_GLOBAL(const int, appearance);
        QWidget window;
        applyAppearance(window, Appearance(appearance));
        m_theme = Theme::of(QApplication::palette());
    }

    void cleanupTestCase()
    {
        QWidget window;
        applyAppearance(window, Appearance::System);
    }

    void theSimulationConfusesRedWithGreen()
    {
        QVERIFY(distanceOf(QColor{0xff6b6b}, QColor{0x4cb067}) < Distinct);
    }

    void colorsOfOneChartStayApart()
    {
        const Theme& theme = m_theme;
        const std::vector<std::vector<QColor>> charts{
            {theme.running, theme.spinning, theme.runnable, theme.sleeping},
            {theme.running, theme.runnable, theme.blocked, theme.sleeping, theme.late, theme.text},
            {theme.series, theme.late, theme.background},
            {theme.accent, theme.late, theme.unknown}};
        for (const std::vector<QColor>& colors : charts) {
            for (const QColor& first : colors) {
                for (const QColor& second : colors)
                    QVERIFY2(&first == &second || distanceOf(first, second) >= Distinct,
                             qPrintable(first.name() + " and " + second.name()));
            }
        }
    }

    void theRampOfFrequenciesDarkensSteadily()
    {
        for (const ColorMatrix& sight : Sights) {
            for (int step = 1; step <= 10; ++step)
                QVERIFY(labOf(rampColor(m_theme, step / 10.0), sight).x() + 3 <
                        labOf(rampColor(m_theme, (step - 1) / 10.0), sight).x());
        }
    }

    void textIsReadable()
    {
        for (const QColor& text : {m_theme.text, m_theme.mutedText, m_theme.accent, m_theme.late})
            QVERIFY2(contrastOf(text, m_theme.background) >= 4.5, qPrintable(text.name()));
        QVERIFY(contrastOf(m_theme.mutedText, QApplication::palette().color(QPalette::Window)) >= 4.5);
        for (int name = 0; name < 2000; ++name)
            QVERIFY(contrastOf(m_theme.text, m_theme.spanColor(std::to_string(name))) >= 4.5);
    }
};

DWELL_TEST(ColorsTest);

} // namespace dwell::test

#include "ColorsTest.moc"
