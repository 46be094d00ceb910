#include "collectors/import/ImportContext.h"

#include "core/base/Error.h"
#include "core/base/Text.h"

#include <fmt/core.h>

#include <cstring>

namespace dwell {
namespace {

// Less would split the chunks of a few hundred busy threads so often that compressing them slows the import.
constexpr std::size_t LaneBytes = std::size_t{16} << 20;
constexpr std::size_t MostSkippedKinds = 1000;
constexpr std::size_t LongestKind = 200;
constexpr std::size_t MostKindsInNote = 6;

Error tooMany(std::size_t limit, std::string_view what)
{
    return {fmt::format("the trace has more than {} {}", formatCount(std::int64_t(limit)), what),
            "import a shorter part of it"};
}

template <typename Word>
Word wordAt(const char* bytes)
{
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

} // namespace

// Most are the names of threads, which two words cover.
std::uint64_t ImportContext::NameKey::hash() const
{
    const char* first = text.data();
    const std::size_t size = text.size();
    if (size >= 8 && size <= 16)
        return hashOf(size, wordAt<std::uint64_t>(first), wordAt<std::uint64_t>(first + size - 8), 0);
    if (size >= 4 && size < 8)
        return hashOf(size, wordAt<std::uint32_t>(first), wordAt<std::uint32_t>(first + size - 4));
    return hashOf(std::hash<std::string_view>{}(text));
}

ImportContext::ImportContext(Sink& sink) : m_sink{sink}, m_session{m_sink, LaneBytes}
{
    m_session.info().range = {-Forever, -Forever};
}

NameId ImportContext::intern(std::string_view text)
{
    if (const NameId* known = m_names.find({text}))
        return *known;
    if (text.size() > LongestText)
        return intern(text.substr(0, LongestText));
    if (m_names.size() == MostNames)
        throw tooMany(MostNames, "different names");
    m_nameBytes += text.size();
    if (m_nameBytes > MostNameBytes)
        throw tooMany(MostNameBytes >> 20, "MiB of different names");
    const NameId name = m_session.intern(text);
    const std::string_view kept = m_nameStorage.emplace_back(text);
    m_texts.resize(std::max(m_texts.size(), indexOf(name) + 1));
    m_texts[indexOf(name)] = kept;
    return m_names[{kept}] = name;
}

ThreadId ImportContext::admit(int pid, int tid, ThreadId thread)
{
    m_threadCount = std::max(m_threadCount, indexOf(thread) + 1);
    if (m_threadCount > MostThreads)
        throw tooMany(MostThreads, "threads");
    return m_threads[{tid, pid}] = m_latestThreads[tid] = thread;
}

ThreadId ImportContext::threadOf(int pid, int tid)
{
    if (const auto known = m_threads.find({tid, pid}); known != m_threads.end())
        return known->second;
    // In sandboxes, and in traces that make up their ids, several processes have the same tid at once. The
    // directory would take the last one's thread to have ended.
    const auto last = m_latestThreads.find(tid);
    const bool isShared = last != m_latestThreads.end() && !m_session.thread(last->second).end;
    const ThreadId thread = m_directory.threadFound(pid, tid, -Forever);
    if (isShared)
        m_directory.prolong(last->second, std::nullopt);
    return admit(pid, tid, thread);
}

ThreadId ImportContext::createThread(int pid, int tid, Nanos time, std::optional<ThreadId> creator)
{
    return admit(pid, tid, m_directory.threadCreated(pid, tid, time, creator));
}

void ImportContext::moveToProcess(ThreadId thread, int pid)
{
    const ProcessId process = processOf(pid);
    admit(pid, m_session.thread(thread).tid, thread);
    m_sink.merge(std::exchange(m_session.editThread(thread).process, process), process);
}

void ImportContext::widen(Nanos time)
{
    if (time > LatestTime || time < -LatestTime)
        throw Error{
            fmt::format("the trace has an event at {} s, beyond the limit of 73 years", time / Second),
            "check that it is not damaged"};
    m_window = {std::min(m_window.begin, time), std::max(m_window.end, time)};
}

void ImportContext::skip(std::string_view kind, std::int64_t count)
{
    kind = kind.substr(0, LongestKind);
    if (const auto found = m_skipped.find(kind); found != m_skipped.end())
        found->second += count;
    else if (count > 0)
        m_skipped[m_skipped.size() < MostSkippedKinds ? std::string{kind} : "other kinds"] += count;
}

std::string ImportContext::describeSkipped() const
{
    std::vector<std::pair<std::string, std::int64_t>> kinds{m_skipped.begin(), m_skipped.end()};
    std::ranges::stable_sort(kinds, std::greater{}, [](const auto& kind) { return kind.second; });
    std::int64_t total = 0;
    std::string list;
    for (std::size_t index = 0; const auto& [kind, count] : kinds) {

        total += count;
        if (index++ < MostKindsInNote)
            list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", kind, formatCount(count));
    }
    if (kinds.size() > MostKindsInNote)
        list += " and " + countOf(std::int64_t(kinds.size() - MostKindsInNote), "more kind");
    return total == 0 ? "" : countOf(total, "event") + ": " + list;
}

void ImportContext::finish()
{
    for (const auto& [kind, count] : m_skipped)
        m_session.info().facts["skipped " + toValidUtf8(kind)] = std::to_string(count);
    if (const std::string skipped = describeSkipped(); !skipped.empty())
        m_session.addNote("The import skipped " + skipped + ".");
    m_session.info().range = m_window;
    m_session.finish(m_window.end);
}

} // namespace dwell
