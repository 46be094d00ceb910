#pragma once

#include "core/model/Events.h"

namespace dwell {

// The events from which idleness and waiting are blamed on code. All of these tracks belong to a thread.
//
// Idle: spans in which the thread had no work, named for the reason, such as "barrier". One that goes on at a
// commit or at the end is an open span. A thread that has such a track is taken to work at all other times,
// so a source adds the track when it first knows the thread to be a worker, or to lead a team. From
// Source::Probe they are the program's own marks, and from Source::Wrappers they are OpenMP's. An Idle track
// of Marks holds the ends that a program marked with no beginning.
//
// Regions: OpenMP's parallel regions and the barriers inside them, a lane for each depth. They are only
// drawn.
//
// LockWaits: spans from asking for a lock that was taken until getting it or giving up, named for the kind of
// lock, such as "mutex". The value tells the locks of one process apart: it is their address. One that goes
// on is an open span.
//
// LockReleases: points at which the thread let go of a lock that another was waiting for. The value is the
// lock's, and the time is from just before it let go.
enum LockField : std::size_t {
    LockStackField,  // the StackId of the call that waited or let go; Empty if none was taken
    LockHolderField, // of a wait: 1 + the ThreadId that held the lock when it began, or 0 if unknown
    LockMergedField, // see below
};

// Where a thread contends thousands of times a second, not every event is kept. A wait then stands for as
// many further ones as LockMergedField says, and begins early enough to have their length too. A release with
// that field set stands for others as well, so the time before it is not all one hold.

// An open span has no fields, so its tag holds the number of LockHolderField, for the latest holder known.

constexpr std::string_view LockFactPrefix = "lock:";

// The name of a lock, where one is known, is in this fact.
inline std::string lockFactKey(ProcessId process, Value lock)
{
    return std::string{LockFactPrefix} + std::to_string(indexOf(process)) + ":" +
           std::to_string(std::uint64_t(lock));
}

} // namespace dwell
