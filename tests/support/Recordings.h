#pragma once

#include "core/lanes/Snapshot.h"

#include <QString>

namespace dwell::test {

SnapshotPtr openSession(const QString& path);

// Those of the track's first lane, without open spans.
std::vector<Event> eventsOf(const Snapshot& data, TrackId track);
// The sum of the amounts or spans on all tracks with this role, or on those of one thread.
std::int64_t totalOf(const Snapshot& data, Role role, std::optional<ThreadId> thread = {});

std::vector<ThreadId> threadsNamed(const Snapshot& data, std::string_view name);
bool hasNoteWith(const Snapshot& data, std::string_view text);

// The first way in which a finished recording breaks the rules for thread states and CPU time, or nothing.
QString flawOf(const Snapshot& data);

} // namespace dwell::test
