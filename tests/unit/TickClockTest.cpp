#include "collectors/arena/TickClock.h"
#include "storage/session/StagedFile.h"
#include "tests/support/Properties.h"
#include "tests/support/TestRegistry.h"

#include <QDir>
#include <QTemporaryDir>

using namespace dwell;
using namespace dwell::test;

class TickClockTest : public QObject {
    Q_OBJECT

private slots:
    // The true clock drifts as under NTP, and now and then the machine is suspended.
    void followsTheClockAndNeverChangesItsMind()
    {
        QVERIFY(holdsForAll(60, [](Dice& dice) {
            const double nominal = dice.oneIn(2) ? 1 / 2.6 : 1000 / 24.0;
            const std::uint64_t step = nominal < 1 && dice.oneIn(2) ? 26 : 1;
            double rate = nominal;
            double time = 1e15;
            auto ticks = std::uint64_t(dice.ofAnySize(55));
            const auto advance = [&](double nanos) {
                const auto by = std::uint64_t(nanos / rate);
                ticks += by;
                time += double(by) * rate;
                return ClockReading{ticks, Nanos(time) + dice.below(40) - 20};
            };
            const ClockReading first = advance(0);
            TickClock clock{first, advance(200e3), step};
            std::vector<std::pair<std::uint64_t, Nanos>> answers;
            for (int pass = 0; pass < 2000; ++pass) {
                if (dice.oneIn(300))
                    rate = nominal * (1 + double(dice.below(1000) - 500) * 1e-6);
                const ClockReading event = advance(double(dice.below(4'000'000)));
                const bool isSuspended = dice.oneIn(500);
                ticks += isSuspended ? std::uint64_t(3600e9 / rate) : 0;
                clock.follow(advance(double(dice.below(100'000))));
                const Nanos answer = clock.toTime(event.ticks);
                RC_ASSERT(std::abs(answer - event.time) < (isSuspended ? 5 * Millisecond : Microsecond));
                RC_ASSERT((answers.empty() || answer >= answers.back().second));
                answers.emplace_back(event.ticks, answer);
            }
            for (const auto& [asked, answer] : answers)
                RC_ASSERT(clock.toTime(asked) == answer);
        }));
    }

    void roundsToTheCountersResolution()
    {
        const TickClock clock{{0, 1'000'003}, {2'600'000, 2'000'003}, 26};
        for (std::uint64_t ticks = 0; ticks < 26'000; ticks += 26)
            QCOMPARE(clock.toTime(ticks) % 10, 0);
    }

    void distrustsACounterThatTheKernelWithdrew()
    {
        const QTemporaryDir root;
        const QString folder = root.filePath("sys/devices/system/clocksource/clocksource0");
        QVERIFY(QDir{}.mkpath(folder));
        QVERIFY(!isCounterReliable(root.path().toStdString()));
        writeExport(folder.toStdString() + "/available_clocksource", "hpet tsc-early acpi_pm \n");
        QVERIFY(!isCounterReliable(root.path().toStdString()));
        writeExport(folder.toStdString() + "/available_clocksource", "tsc hpet \n");
        QCOMPARE(isCounterReliable(root.path().toStdString()),
                 QStringList({"x86_64", "arm64"}).contains(QSysInfo::buildCpuArchitecture()));
    }
};

DWELL_TEST(TickClockTest);
#include "TickClockTest.moc"
