#pragma once

#include "collectors/import/TemporaryFile.h"
#include "core/base/Time.h"

#include <functional>
#include <future>
#include <queue>
#include <vector>

namespace dwell {

struct EarlierTime {
    bool operator()(const auto& left, const auto& right) const { return left.time < right.time; }
};

// A stable sort of any number of plain structs in bounded memory. What does not fit goes to a temporary file
// as runs, which another thread sorts and writes, and which are then merged.
template <typename Item, typename Less = EarlierTime>
    requires std::is_trivially_copyable_v<Item>
class EventSorter {
public:
    explicit EventSorter(std::size_t memoryBytes = std::size_t{2} << 20)
        : m_capacity{std::max<std::size_t>(memoryBytes / sizeof(Item), 1)}
    {
    }
    EventSorter(const EventSorter&) = delete;

    void add(const Item& item)
    {
        if (m_items.size() == m_items.capacity()) [[unlikely]]
            makeRoom();
        m_items.push_back(item);
    }

    std::int64_t size() const { return m_spilledCount + std::ssize(m_items); }

    // Calls `take` with each item in order, and leaves the sorter empty. `report` hears now and then what
    // share is done, and may throw to stop.
    void drain(auto&& take, const std::function<void(double)>& report = {})
    {
        const auto total = double(size());
        std::int64_t done = 0;
        const auto deliver = [&](const Item& item) {
            if (++done % ItemsPerReport == 0 && report)
                report(double(done) / total);
            take(item);
        };
        if (m_spilledCount == 0) {
            sort(m_items);
            std::ranges::for_each(std::exchange(m_items, {}), deliver);
            return;
        }
        m_spilling.get();
        writeRun(std::exchange(m_items, {}));
        merge(deliver);
        m_runs.clear();
        m_file = {};
        m_spilledCount = 0;
    }

private:
    static constexpr std::int64_t ItemsPerReport = 1 << 15;
    static constexpr std::size_t FewItems = 256;
    static constexpr std::size_t SmallestRead = (std::size_t{16} << 10) / sizeof(Item) + 1;

    struct Run {
        std::int64_t next = 0; // in the file, counted in items
        std::int64_t end = 0;
        std::vector<Item> loaded;
        std::size_t place = 0;
    };

    void makeRoom()
    {
        if (m_items.size() >= m_capacity) {
            std::vector<Item> spare = m_spilling.valid() ? m_spilling.get() : std::vector<Item>{};
            m_spilledCount += std::ssize(m_items);
            m_spilling = std::async(std::launch::async, &EventSorter::writeRun, this,
                                    std::exchange(m_items, std::move(spare)));
        }
        // Untouched pages cost little, but more than a few items do.
        m_items.reserve(size() == 0 ? std::min(FewItems, m_capacity) : m_capacity);
    }

    // Traces are mostly in order already, or in long ordered stretches, so merging those beats a sort.
    static void sort(std::vector<Item>& all)
    {
        std::vector<std::size_t> ends;
        for (auto item = all.begin(); item != all.end();) {
            item = std::is_sorted_until(item, all.end(), Less{});
            ends.push_back(std::size_t(item - all.begin()));
        }
        Item* const items = all.data();
        for (std::size_t step = 1; step < ends.size(); step *= 2) {
            for (std::size_t run = 0; run + step < ends.size(); run += 2 * step) {
                Item* const middle = items + ends[run + step - 1];
                Item* const last = items + ends[std::min(run + 2 * step, ends.size()) - 1];
                std::inplace_merge(
                    std::upper_bound(items + (run == 0 ? 0 : ends[run - 1]), middle, *middle, Less{}), middle,
                    std::lower_bound(middle, last, middle[-1], Less{}), Less{});
            }
        }
    }

    // Returns the vector, emptied, to be filled again.
    std::vector<Item> writeRun(std::vector<Item> items)
    {
        sort(items);
        const std::int64_t start = m_runs.empty() ? 0 : m_runs.back().end;
        // A run waits for its turn with one item in memory, so those that follow each other cost little.
        if (m_runs.empty() || Less{}(items.front(), m_lastSpilled))
            m_runs.push_back({.next = start + 1, .loaded = {items.front()}});
        m_file.append(items.data(), items.size() * sizeof(Item));
        m_runs.back().end = start + std::ssize(items);
        m_lastSpilled = items.back();
        items.clear();
        return items;
    }

    bool load(Run& run)
    {
        if (run.next == run.end) {
            run.loaded = std::vector<Item>{};
            return false;
        }
        const std::size_t room = std::min(std::max(m_capacity / 8 / m_runs.size(), SmallestRead), m_capacity);
        run.loaded.resize(std::min(room, std::size_t(run.end - run.next)));
        m_file.read(run.next * std::int64_t{sizeof(Item)}, run.loaded.data(),
                    run.loaded.size() * sizeof(Item));
        run.next += std::ssize(run.loaded);
        run.place = 0;
        return true;
    }

    void merge(const auto& deliver)
    {
        const auto isLater = [](const Run* left, const Run* right) {
            const Item& one = left->loaded[left->place];
            const Item& other = right->loaded[right->place];
            return left > right ? !Less{}(one, other) : Less{}(other, one);
        };
        std::priority_queue<Run*, std::vector<Run*>, decltype(isLater)> waiting;
        for (Run& run : m_runs)
            waiting.push(&run);
        while (!waiting.empty()) {
            Run* run = waiting.top();
            waiting.pop();
            bool hasMore = true;
            while (hasMore && (waiting.empty() || !isLater(run, waiting.top()))) {
                deliver(run->loaded[run->place]);
                hasMore = ++run->place < run->loaded.size() || load(*run);
            }
            if (hasMore)
                waiting.push(run);
        }
    }

    std::size_t m_capacity;
    std::vector<Item> m_items;
    std::int64_t m_spilledCount = 0;
    // These three belong to the other thread until its future is ready. That must go first, so it is last.
    TemporaryFile m_file;
    std::vector<Run> m_runs;
    Item m_lastSpilled{};
    std::future<std::vector<Item>> m_spilling;
};

} // namespace dwell
