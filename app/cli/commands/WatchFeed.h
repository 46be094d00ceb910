#pragma once

#include "app/cli/commands/WatchCommand.h"
#include "collectors/launch/Signals.h"
#include "core/live/Periods.h"
#include "storage/session/SessionReader.h"

namespace dwell {

// Waits until the deadline at most.
bool isStopRequested(Signals& signals, Nanos deadline);

// The periods of a session: a saved one, that of the recorder that has the process, or that of a recorder of
// its own, which lasts as long as this does. Make it before any thread.
class WatchFeed {
public:
    explicit WatchFeed(const WatchOptions& options);
    WatchFeed(const WatchFeed&) = delete;
    ~WatchFeed();

    std::optional<int> pid() const { return m_pid; }
    const Snapshot& data() const { return *m_data; }
    Periods& periods() { return m_periods; }
    // The one that was in progress on joining another recorder.
    std::size_t firstPeriod() const { return m_firstPeriod; }

    void update();
    // Makes the period in progress the last. Returns false if that was asked for a while ago already.
    bool stop();
    // Throws Error if its own recorder failed.
    void finish();

private:
    void open(const WatchOptions& options);
    std::string startRecorder(const WatchOptions& options);
    int endRecorder();
    void cleanUp();
    void endAfter(Nanos time);

    std::optional<int> m_pid;
    int m_recorder = 0; // its own
    std::string m_folder;
    std::optional<SessionReader> m_reader;
    SnapshotPtr m_data;
    Periods m_periods;
    std::size_t m_firstPeriod = 0;
    std::optional<Nanos> m_stoppedAt;
};

} // namespace dwell
