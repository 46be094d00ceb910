// A toy radio stack to explore Dwell with: a slot every millisecond, two workers, and a statistics thread.
// A few slots run late, for two reasons that the timeline shows. Usage: dwell-example [SLOTS]

#include <dwell/dwell.h>

#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Stands in for signal processing.
void computeFor(std::chrono::microseconds duration)
{
    volatile double signal = 1;
    for (const auto end = Clock::now() + duration; Clock::now() < end;) {
        for (int step = 0; step < 50; ++step)
            signal = std::sqrt(signal + step);
    }
}

class BlockQueue {
public:
    std::size_t push(int bytes)
    {
        const std::lock_guard lock{m_mutex};
        m_blocks.push_back(bytes);
        m_hasBlock.notify_one();
        return m_blocks.size();
    }

    // Returns 0 once told to stop.
    int pop(const std::stop_token& stop)
    {
        std::unique_lock lock{m_mutex};
        if (!m_hasBlock.wait(lock, stop, [this] { return !m_blocks.empty(); }))
            return 0;
        const int bytes = m_blocks.front();
        m_blocks.pop_front();
        return bytes;
    }

private:
    std::mutex m_mutex;
    std::condition_variable_any m_hasBlock;
    std::deque<int> m_blocks;
};

BlockQueue uplinkBlocks;
std::mutex statisticsMutex;

void runWorker(const std::stop_token& stop, const std::string& name)
{
    DWELL_THREAD_NAME(name.c_str());
    while (const int bytes = uplinkBlocks.pop(stop)) {
        DWELL_ZONE("deliver");
        DWELL_ZONE_VALUE(bytes);
        {
            DWELL_ZONE("decipher");
            computeFor(bytes / 12 * 1us);
        }
        DWELL_ZONE("reassemble");
        computeFor(40us);
    }
}

void runStatistics(const std::stop_token& stop)
{
    DWELL_THREAD_NAME("stats");
    std::mutex unshared;
    std::unique_lock sleeping{unshared};
    std::condition_variable_any never;
    while (!never.wait_for(sleeping, stop, 400ms, [&] { return stop.stop_requested(); })) {
        const std::lock_guard lock{statisticsMutex};
        DWELL_ZONE("flush_stats");
        DWELL_MESSAGE("writing statistics");
        computeFor(2200us);
    }
}

void runDownlink(int bytes)
{
    {
        DWELL_ZONE("encode");
        DWELL_ZONE_VALUE(bytes);
        computeFor(bytes / 12 * 1us);
    }
    DWELL_ZONE("modulate");
    computeFor(90us);
}

void runUplink(int bytes, std::mt19937& random)
{
    {
        DWELL_ZONE("demodulate");
        computeFor(70us);
    }
    {
        DWELL_ZONE("decode");
        DWELL_ZONE_VALUE(bytes);
        const bool isNoisy = random() % 150 == 0;
        if (isNoisy)
            DWELL_MESSAGE("poor signal: decoding needs extra iterations");
        for (auto left = isNoisy ? 24 : 2 + random() % 4; left > 0; --left) {
            DWELL_ZONE("iteration");
            computeFor(48us);
        }
    }
    uplinkBlocks.push(bytes);
    uplinkBlocks.push(bytes);
    const std::size_t backlog = uplinkBlocks.push(bytes);
    DWELL_PLOT("backlog", backlog);
}

void runSlot(int number, std::mt19937& random)
{
    DWELL_ZONE("slot");
    DWELL_ZONE_VALUE(number);
    const bool isDownlink = number % 5 < 3;
    DWELL_ZONE_TAG(isDownlink ? "DL" : "UL");

    const int users = 12 + int(8 * std::sin(number / 300.0)) + int(random() % 4);
    DWELL_PLOT("users", users);
    {
        DWELL_ZONE("schedule");
        computeFor(20us + users * 2us);
    }
    if (isDownlink)
        runDownlink(users * 120);
    else
        runUplink(users * 120, random);

    DWELL_ZONE("update_stats");
    const std::lock_guard lock{statisticsMutex};
    computeFor(8us);
}

} // namespace

int main(int argc, char** argv)
{
    const long slotCount = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 3000;
    DWELL_THREAD_NAME("radio");
    const std::jthread firstWorker{runWorker, "worker-1"};
    const std::jthread secondWorker{runWorker, "worker-2"};
    const std::jthread statistics{runStatistics};

    std::mt19937 random{1};
    int lateCount = 0;
    auto release = Clock::now();
    for (int number = 0; number < slotCount; ++number) {
        std::this_thread::sleep_until(release);
        DWELL_FRAME("slot period");
        runSlot(number, random);
        release += 1ms;
        lateCount += Clock::now() > release ? 1 : 0;
    }
    std::printf("%d of %ld slots were late\n", lateCount, slotCount);
}
