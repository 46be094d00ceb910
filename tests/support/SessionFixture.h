#pragma once

#include "core/builders/SampleBuilder.h"
#include "core/builders/StackBuilder.h"
#include "core/lanes/Snapshot.h"
#include "storage/writer/SessionWriter.h"

#include <QTemporaryDir>

namespace dwell::test {

constexpr Nanos Ms = Millisecond;

// A session file with events of the test's choosing. Its clock starts at 0, and it has one process.
class SessionFixture {
public:
    SessionFixture() : SessionFixture{Retention{}} {}
    explicit SessionFixture(const Retention& retention);

    SessionBuilder& builder() { return m_builder; }
    SessionWriter& writer() { return m_writer; }
    const std::string& path() const { return m_path; }
    ProcessId process() const { return m_process; }

    ThreadId addThread(const std::string& name);
    // The thread's or the process's track with this role and shape, made on first use.
    TrackId track(ThreadId thread, Role role, Shape shape = Shape::Spans);
    TrackId track(Role role, Shape shape, std::string_view name = {});
    // Add the zones of each depth in order of time.
    void addZone(ThreadId thread, int depth, std::string_view name, TimeRange range, Nanos childTime = 0);

    StackBuilder& stacks() { return m_stacks; }
    SampleBuilder& samples() { return m_samples; }
    // Of functions in one module, outermost first: "main;solve;dot".
    StackId stack(std::string_view functions);

    // Both return the session as a new reader finds it.
    SnapshotPtr commit(Nanos end);
    SnapshotPtr finish(Nanos end);

private:
    TrackId find(const Track& wanted);

    QTemporaryDir m_folder;
    std::string m_path;
    SessionWriter m_writer;
    SessionBuilder m_builder;
    StackBuilder m_stacks;
    SampleBuilder m_samples{m_builder, Source::Sampler};
    ProcessId m_process;
    int m_nextTid = 100;
    std::map<std::tuple<Role, Shape, std::optional<ThreadId>, NameId>, TrackId> m_tracks;
};

} // namespace dwell::test
