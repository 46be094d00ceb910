#include "app/gui/base/Job.h"
#include "core/base/Parallel.h"
#include "core/base/WorkQueue.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"

#include <QSignalSpy>
#include <QTest>

#include <future>
#include <numeric>
#include <thread>

using namespace dwell;
using namespace dwell::test;

// What these share between threads is plain data, so that the thread sanitizer sees any hand-over that lacks
// its lock.
class ConcurrencyTest : public QObject {
    Q_OBJECT

private slots:
    void queueRunsJobsInOrder()
    {
        std::vector<int> done;
        WorkQueue queue{"test", 1000};
        for (int round = 0; round < 20; ++round) {
            std::vector<int> expected(200);
            std::iota(expected.begin(), expected.end(), 0);
            for (const int number : expected) {
                queue.push(100, [&done, number] { done.push_back(number); });
                if (number % 7 == 0)
                    queue.start();
            }
            queue.waitUntilIdle();
            QCOMPARE(std::exchange(done, {}), expected);
        }
    }

    void queueStopsAtAFailure()
    {
        int count = 0;
        WorkQueue queue{"test", 1000};
        queue.push(0, [&] { ++count; });
        queue.push(0, [] { throw Error{"broken", ""}; });
        queue.push(0, [&] { ++count; });
        QCOMPARE(errorOf([&] { queue.waitUntilIdle(); }), "broken");
        QCOMPARE(errorOf([&] { queue.push(0, [] {}); }), "broken");
        QCOMPARE(count, 1);
    }

    void parallelForVisitsEachIndexOnce()
    {
        for (const std::size_t count : {std::size_t{0}, workerCount(), std::size_t{200'000}}) {
            std::vector<int> visits(count);
            std::vector<std::size_t> sums(workerCount());
            parallelFor(count, [&](std::size_t index, std::size_t worker) {
                ++visits[index];
                sums.at(worker) += index + 1;
            });
            QCOMPARE(visits, std::vector<int>(count, 1));
            QCOMPARE(std::reduce(sums.begin(), sums.end()), count * (count + 1) / 2);
        }
        QCOMPARE(errorOf([] { parallelFor(workerCount(), [](auto, auto) { throw Error{"broken", ""}; }); }),
                 "broken");
    }

    void jobDeliversOnlyTheLatestAnswer()
    {
        Job<std::string> job;
        std::vector<std::string> answers;
        for (int number = 1; number <= 300; ++number) {
            job.restart([text = std::string(number, 'a')](const std::stop_token&) { return text + "!"; },
                        [&](std::string answer) { answers.push_back(std::move(answer)); });
        }
        QTRY_VERIFY(!job.isBusy());
        QCOMPARE(answers, std::vector{std::string(300, 'a') + "!"});
    }

    void jobFinishesBeforeItRefreshes()
    {
        Job<int> job;
        std::vector<int> answers;
        for (int number = 1; number <= 3; ++number)
            job.refresh([number](const std::stop_token&) { return number; },
                        [&](int answer) { answers.push_back(answer); });
        QTRY_VERIFY(!job.isBusy());
        QCOMPARE(answers, (std::vector{1, 3}));

        const QSignalSpy failures{&job, &JobBase::failed};
        job.restart([](const std::stop_token&) -> int { throw Error{"broken", ""}; }, {});
        QTRY_COMPARE(failures.size(), 1);
        QCOMPARE(failures.first().first().toString(), "broken");
    }

    void jobMayGoWhileItsWorkRuns()
    {
        int delivered = 0;
        for (int round = 0; round < 100; ++round) {
            const auto started = std::make_shared<std::promise<void>>();
            Job<int> job;
            job.restart(
                [started, round](const std::stop_token& stop) {
                    started->set_value();
                    while (round % 2 == 0 && !stop.stop_requested())
                        std::this_thread::yield();
                    return 1;
                },
                [&](int count) { delivered += count; });
            started->get_future().wait();
        }
        QCoreApplication::processEvents();
        QCOMPARE(delivered, 0);
    }
};

DWELL_TEST(ConcurrencyTest);
#include "ConcurrencyTest.moc"
