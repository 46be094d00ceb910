#pragma once

#include "app/cli/commands/WatchFeed.h"
#include "core/live/RunningTotals.h"

namespace dwell {

// What the terminal view shows, and what its keys do. A page is a period.
class WatchView {
public:
    WatchView(WatchFeed& feed, Threads threads);

    // Moves on to the latest period, unless paused.
    void update();

    void moveBy(int lineCount);
    void setFolded(bool isFolded);
    void turnPages(std::int64_t count);
    void togglePause();
    void toggleThreads();

    // These act on the process: the last two for the line under the cursor.
    void setPeriod(Nanos period);
    void setOn(bool isOn);
    void reset();

    const PeriodReport& report() const { return m_report; }
    // Those that are not folded away.
    const std::vector<const TreeLine*>& lines() const { return m_lines; }
    std::size_t cursor() const { return m_cursor; }
    bool isFolded(const TreeLine& line) const { return m_folded.contains(line.key); }
    std::string title() const;
    std::string status() const;
    // The outcome of the last command, until the next key.
    std::string& message() { return m_message; }

private:
    void show(std::size_t page);
    void layOut(const std::string& cursorKey);
    template <typename Command>
    void control(const std::string& done, Command command);
    // The same for each target of the line under the cursor.
    template <typename Command>
    void controlTargets(std::string_view verb, Command command);

    WatchFeed& m_feed;
    Threads m_threads;
    RunningTotals m_totals;
    PeriodReport m_report;
    std::optional<std::size_t> m_page;
    bool m_isPaused;
    std::set<std::string> m_folded;
    std::vector<const TreeLine*> m_lines;
    std::size_t m_cursor = 0;
    std::string m_message;
};

} // namespace dwell
