#include "collectors/wrappers/JournalReader.h"

#include "collectors/arena/Arena.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

namespace dwell {
namespace {

constexpr std::uint64_t MostLostInOneTurn = 1'000'000'000;

void clearBit(std::uint64_t* words, std::uint32_t index)
{
    __atomic_and_fetch(&words[index / 64], ~(std::uint64_t{1} << index % 64), __ATOMIC_RELEASE);
}

// One that changes meanwhile is too brief to be missed.
dwell_entry readOpen(const dwell_entry& shared)
{
    const std::uint64_t begin = load(shared.begin);
    const dwell_entry copy = shared;
    std::atomic_thread_fence(std::memory_order_acquire);
    return begin != 0 && copy.begin == begin && load(shared.begin) == begin ? copy : dwell_entry{};
}

bool isPage(std::uint32_t number)
{
    return number - 1 < DWELL_JOURNAL_PAGES;
}

} // namespace

const std::map<int, JournalReader::Writer>& JournalReader::read()
{
    for (int word = 0; word < DWELL_JOURNAL_SLOTS / 64; ++word) {
        for (std::uint64_t bits = load(m_journal.taken_slots[word]); bits != 0; bits &= bits - 1) {
            const int index = word * 64 + std::countr_zero(bits);
            const dwell_journal_slot& slot = m_journal.thread_slots[index];
            const std::uint64_t claimedAt = load(slot.claimed_at);
            if (claimedAt == 0 || m_writers.contains(index))
                continue;
            const dwell_agent_record identity{
                .pid = load(slot.pid), .tid = load(slot.tid), .pid_namespace = load(slot.pid_namespace)};
            if (identity.pid > 0 && identity.tid > 0) {
                const std::string_view name{slot.thread_name,
                                            ::strnlen(slot.thread_name, sizeof slot.thread_name)};
                m_writers[index] = {identity, std::string{name}, claimedAt};
            }
        }
    }
    for (auto& [index, writer] : m_writers)
        readSlot(m_journal.thread_slots[index], writer);
    return m_writers;
}

void JournalReader::readSlot(const dwell_journal_slot& slot, Writer& writer)
{
    writer.endedAt = load(slot.ended_at);
    writer.wait = readOpen(slot.wait);
    writer.idle = readOpen(slot.idle);
    std::ranges::transform(slot.regions, writer.regions.begin(), readOpen);
    const std::uint64_t lost = load(slot.lost);
    writer.newlyLost = std::int64_t(std::min(lost - std::exchange(writer.lost, lost), MostLostInOneTurn));
    // The room that a burst took is given back once the thread is quiet.
    if (writer.entries.empty())
        writer.entries.shrink_to_fit();
    writer.entries.clear();
    readPages(slot, writer);
}

void JournalReader::readPages(const dwell_journal_slot& slot, Writer& writer)
{
    if (writer.page == 0)
        writer.page = load(slot.first_page);
    for (int count = 0; count < DWELL_JOURNAL_PAGES && isPage(writer.page); ++count) {
        const dwell_journal_page& page = m_journal.pages[writer.page - 1];
        const std::uint32_t next = load(page.next);
        const auto written =
            std::clamp<std::uint32_t>(load(page.count), writer.readCount, DWELL_JOURNAL_PAGE_ENTRIES);
        writer.entries.insert(writer.entries.end(), page.entries + writer.readCount, page.entries + written);
        writer.readCount = written;
        if (next == 0)
            return;
        freePage(std::exchange(writer.page, next) - 1);
        writer.readCount = 0;
    }
}

void JournalReader::freePage(std::uint32_t index)
{
    store(m_journal.pages[index].next, 0);
    store(m_journal.pages[index].count, 0);
    clearBit(m_journal.taken_pages, index);
}

void JournalReader::free(int slot)
{
    if (const std::uint32_t page = m_writers.extract(slot).mapped().page; isPage(page))
        freePage(page - 1);
    m_journal.thread_slots[slot] = {};
    clearBit(m_journal.taken_slots, std::uint32_t(slot));
}

std::int64_t JournalReader::takeLost()
{
    return std::int64_t(
        std::min(__atomic_exchange_n(&m_journal.lost, 0, __ATOMIC_RELAXED), MostLostInOneTurn));
}

} // namespace dwell
