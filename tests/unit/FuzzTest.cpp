#include "tests/fuzz/Targets.h"
#include "tests/support/TestRegistry.h"

#include <QTest>

using namespace dwell::fuzz;

// Keeps the fuzzers' targets and seeds in working order, without libFuzzer.
class FuzzTest : public QObject {
    Q_OBJECT

private slots:
    void takesSeedsAndSurvivesChanges_data()
    {
        QTest::addColumn<std::size_t>("index");
        for (std::size_t index = 0; const Target& target : targets())
            QTest::newRow(std::string{target.name}.c_str()) << index++;
    }

    void takesSeedsAndSurvivesChanges()
    {
        QFETCH(std::size_t, index);
        const Target& target = targets()[index];
        Random random{1}; // NOLINT(cert-msc32-c, cert-msc51-cpp): the same changes each time
        for (const std::string& seed : target.seeds()) {
            QVERIFY2(accepts(target, seed), QByteArray::fromStdString(seed).toPercentEncoding(" :=|"));
            for (int round = 0; round < 100; ++round) {
                std::string input = seed;
                for (int count = 0; count <= round % 4; ++count)
                    target.mutate(input, random);
                QVERIFY_THROWS_NO_EXCEPTION(accepts(target, input));
            }
        }
    }
};

DWELL_TEST(FuzzTest);
#include "FuzzTest.moc"
