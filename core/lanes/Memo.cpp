#include "core/lanes/Memo.h"

#include "core/base/Error.h"

namespace dwell {

Memo::Answer Memo::answer(const Question& question, const std::stop_token& stop,
                          const std::function<Answer()>& work)
{
    std::unique_lock lock{m_mutex};
    for (;;) {
        const auto found = std::ranges::find(m_entries, question, &Entry::question);
        if (found == m_entries.end())
            break;
        m_entries.splice(m_entries.begin(), m_entries, found);
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the list may drop it during the wait
        const std::shared_ptr<Entry> entry = *found;
        m_changed.wait(lock, stop,
                       [&] { return entry->answer || std::ranges::count(m_entries, entry) == 0; });
        throwIfStopped(stop);
        if (entry->answer)
            return *entry->answer;
    }

    const auto entry = m_entries.emplace_front(std::make_shared<Entry>(Entry{question}));
    lock.unlock();
    try {
        Answer made = work();
        keep(entry, made);
        return made;
    } catch (...) {
        lock.lock();
        m_entries.remove(entry);
        m_changed.notify_all();
        throw;
    }
}

void Memo::keep(const std::shared_ptr<Entry>& entry, const Answer& answer)
{
    // Questions are found by comparing them all.
    constexpr std::size_t MostAnswers = 64;
    const std::lock_guard lock{m_mutex};
    entry->answer = answer;
    std::size_t bytes = 0;
    std::size_t count = 0;
    std::erase_if(m_entries, [&](const std::shared_ptr<Entry>& each) {
        if (!each->answer)
            return false;
        if (bytes + each->answer->bytes > m_budget || count == MostAnswers)
            return true;
        bytes += each->answer->bytes;
        ++count;
        return false;
    });
    m_changed.notify_all();
}

} // namespace dwell
