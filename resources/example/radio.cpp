// A toy radio stack to explore Dwell with: a slot every millisecond, two workers, and a statistics thread.
// A few slots run late, for two reasons that the Misses view names. Usage: dwell-example [SLOTS]

#include <dwell/dwell.h>

#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <sys/prctl.h>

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

struct Block {
    int number = 0;
    int bytes = 0;
};

class BlockQueue {
public:
    std::size_t push(int bytes)
    {
        const std::lock_guard lock{m_mutex};
        DWELL_REQUEST_BEGIN("uplink block", 0, m_pushed);
        DWELL_REQUEST_STEP("uplink block", "queued", 0, m_pushed);
        DWELL_QUEUE("blocks", "waiting", 0, m_blocks.size());
        m_blocks.push_back({m_pushed++, bytes});
        m_hasBlock.notify_one();
        return m_blocks.size();
    }

    // Empty once told to stop and no block is left.
    std::optional<Block> pop(const std::stop_token& stop)
    {
        std::unique_lock lock{m_mutex};
        if (!m_hasBlock.wait(lock, stop, [this] { return !m_blocks.empty(); }))
            return std::nullopt;
        const Block block = m_blocks.front();
        m_blocks.pop_front();
        return block;
    }

private:
    std::mutex m_mutex;
    std::condition_variable_any m_hasBlock;
    std::deque<Block> m_blocks;
    int m_pushed = 0;
};

BlockQueue uplinkBlocks;
std::mutex statisticsMutex;

void runWorker(const std::stop_token& stop, const std::string& name)
{
    DWELL_THREAD_NAME(name.c_str());
    while (const std::optional<Block> block = uplinkBlocks.pop(stop)) {
        DWELL_ZONE("deliver");
        DWELL_ZONE_VALUE(block->bytes);
        {
            DWELL_ZONE("decipher");
            DWELL_REQUEST_STEP("uplink block", "decipher", 0, block->number);
            computeFor(block->bytes / 12 * 1us);
        }
        DWELL_ZONE("reassemble");
        DWELL_REQUEST_STEP("uplink block", "reassemble", 0, block->number);
        computeFor(40us);
        DWELL_THROUGHPUT("traffic", "uplink", 0, block->bytes);
        DWELL_REQUEST_END("uplink block", 0, block->number);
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
    DWELL_THROUGHPUT("traffic", "downlink", 0, bytes);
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
        const auto iterations = isNoisy ? 24 : 2 + random() % 4;
        DWELL_HISTOGRAM("decoder", "iterations", 0, iterations);
        for (auto left = iterations; left > 0; --left) {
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
    DWELL_USAGE("resource blocks", isDownlink ? "downlink" : "uplink", 0, users * 4);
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
    DWELL_PERIODIC_DEADLINE("slot", 1'000'000, 1'000'000);
    for (const char* node : {"slots", "resource blocks", "decoder"})
        DWELL_DEFINE_NODE(node, "physical", nullptr, 0);
    for (const char* node : {"traffic", "blocks", "uplink block"})
        DWELL_DEFINE_NODE(node, "data", nullptr, 0);
    const std::jthread firstWorker{runWorker, "worker-1"};
    const std::jthread secondWorker{runWorker, "worker-2"};
    const std::jthread statistics{runStatistics};

    ::prctl(PR_SET_TIMERSLACK, 1UL); // or the kernel may end every sleep 50 us late
    std::mt19937 random{1};
    int lateCount = 0;
    auto release = Clock::now();
    for (int number = 0; number < slotCount; ++number) {
        std::this_thread::sleep_until(release);
        DWELL_FRAME("slot period");
        runSlot(number, random);
        release += 1ms;
        const bool isLate = Clock::now() > release;
        DWELL_COUNT("slots", isLate ? "late" : "on time", 0, 1);
        lateCount += isLate ? 1 : 0;
    }
    std::printf("%d of %ld slots were late\n", lateCount, slotCount);
}
