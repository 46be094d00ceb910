#include "app/cli/commands/WatchView.h"

#include "collectors/control/ProcessControl.h"
#include "core/base/Error.h"

#include <fmt/core.h>

namespace dwell {

WatchView::WatchView(WatchFeed& feed, Threads threads)
    : m_feed{feed}, m_threads{threads}, m_totals{threads}, m_isPaused{!feed.pid() && feed.periods().isOver()}
{
    growTree(feed.data(), m_report);
    layOut({});
    if (m_isPaused)
        show(0);
    update();
}

void WatchView::update()
{
    if (const std::size_t count = m_feed.periods().count(); !m_isPaused && count > 0 && m_page != count - 1)
        show(count - 1);
}

void WatchView::show(std::size_t page)
{
    const std::string cursorKey = m_lines[m_cursor]->key;
    m_report = m_totals.report(m_feed.data(), m_feed.periods()[page]);
    m_page = page;
    layOut(cursorKey);
}

void WatchView::layOut(const std::string& cursorKey)
{
    constexpr int Deepest = std::numeric_limits<int>::max();
    m_lines.clear();
    int deepestShown = Deepest;
    for (const TreeLine& line : m_report.tree) {
        if (line.depth > deepestShown)
            continue;
        deepestShown = isFolded(line) ? line.depth : Deepest;
        if (line.key == cursorKey)
            m_cursor = m_lines.size();
        m_lines.push_back(&line);
    }
    m_cursor = std::min(m_cursor, m_lines.size() - 1);
}

void WatchView::moveBy(int lineCount)
{
    m_cursor =
        std::size_t(std::clamp<std::int64_t>(std::int64_t(m_cursor) + lineCount, 0, std::ssize(m_lines) - 1));
}

void WatchView::setFolded(bool isFolded)
{
    const TreeLine& line = *m_lines[m_cursor];
    if (!isFolded) {
        m_folded.erase(line.key);
    } else if (!line.hasChildren || !m_folded.insert(line.key).second) {
        // With nothing to fold, it goes to the parent.
        while (m_cursor > 0 && m_lines[m_cursor]->depth >= line.depth)
            --m_cursor;
    }
    layOut(m_lines[m_cursor]->key);
}

void WatchView::turnPages(std::int64_t count)
{
    m_isPaused = true;
    if (!m_page)
        return;
    const auto last = std::int64_t(m_feed.periods().count()) - 1;
    if (const auto page = std::size_t(std::clamp<std::int64_t>(std::int64_t(*m_page) + count, 0, last));
        page != m_page)
        show(page);
}

void WatchView::togglePause()
{
    m_isPaused = !m_isPaused;
    update();
}

void WatchView::toggleThreads()
{
    m_threads = m_threads == Threads::Apart ? Threads::Together : Threads::Apart;
    m_totals = RunningTotals{m_threads};
    if (m_page)
        show(*m_page);
}

template <typename Command>
void WatchView::control(const std::string& done, Command command)
{
    if (!m_feed.pid() || m_feed.periods().isOver()) {
        m_message = "That key needs a running process; a session can only be browsed.";
        return;
    }
    try {
        ProcessControl process{*m_feed.pid()};
        m_message = done + " " + command(process);
    } catch (const Error& error) {
        m_message = fmt::format("Failed: {}.", error.what());
    }
}

void WatchView::setPeriod(Nanos period)
{
    control(fmt::format("The period is now {} s.", period / Second), [&](ProcessControl& process) {
        process.setPeriod(period);
        m_feed.periods().setLength(std::nullopt);
        return "";
    });
}

template <typename Command>
void WatchView::controlTargets(std::string_view verb, Command command)
{
    const std::vector<ControlTarget>& targets = m_lines[m_cursor]->targets;
    const std::string subject = targets.size() == 1 ? describe(targets.front()) : m_lines[m_cursor]->label;
    control(fmt::format("{} {}.", verb, subject), [&](ProcessControl& process) {
        std::string remark;
        for (const ControlTarget& target : targets)
            remark = command(process, target);
        return remark;
    });
}

void WatchView::setOn(bool isOn)
{
    controlTargets(
        isOn ? "Switched on" : "Switched off",
        [isOn](ProcessControl& process, const ControlTarget& target) { return process.setOn(target, isOn); });
}

void WatchView::reset()
{
    controlTargets(
        "Reset", [](ProcessControl& process, const ControlTarget& target) { return process.reset(target); });
}

std::string WatchView::title() const
{
    return (m_feed.pid() ? fmt::format("{}  ", *m_feed.pid()) : "") + m_feed.data().info().command;
}

std::string WatchView::status() const
{
    const std::string_view mode = m_feed.periods().isOver() ? (m_feed.pid() ? "ENDED" : "SAVED")
                                  : m_isPaused              ? "PAUSED"
                                                            : "LIVE";
    if (!m_page)
        return fmt::format("{}  waiting for the first period", mode);
    const Nanos begin = m_feed.data().range().begin;
    return fmt::format("{}  period {} of {}  {:.1f} s to {:.1f} s", mode, *m_page + 1,
                       m_feed.periods().count(), double(m_report.range.begin - begin) / Second,
                       double(m_report.range.end - begin) / Second);
}

} // namespace dwell
