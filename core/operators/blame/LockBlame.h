#pragma once

#include "core/operators/stacks/StackCosts.h"

namespace dwell {

struct ContendedLock {
    ProcessId process{};
    Value address = 0;
    NameId kind = NameId::None;
    std::int64_t waitCount = 0;
    Nanos waited = 0;
    TimeRange longest;
    Nanos lastRelease = -Forever; // of those that were waited for
    std::int64_t unfinished = 0;  // waits that had not ended
    std::map<ThreadId, Nanos> waiters;
    std::map<ThreadId, Nanos> holders;   // the waiting that each caused, as far as that is known
    StackId mostBlamed = StackId::Empty; // of the calls in which its main holder let go of it
    std::map<StackId, double> releases;  // the waiting that ended with each such call, of any holder
};

struct LockRequest {
    Grouping grouping = Grouping::Together;
    bool byZone = false;
};

struct LockBlame {
    std::vector<ContendedLock> locks; // by falling time waited
    Nanos waited = 0;
    Nanos ofUnknownHolders = 0;
    StackCosts caused;              // what the holders ran meanwhile, or else where they let go
    std::map<NameId, double> zones; // the holders', with the zones inside them
};

// Each stretch of a wait is charged to the thread that let go of the lock at its end, and the time that the
// waiter then took to wake up to the same. The selection picks waits; holders may be any threads.
LockBlame blameLocks(const Snapshot& data, const Selection& selection, const LockRequest& request,
                     const std::stop_token& stop);

// Its symbol, or else its address.
std::string nameOfLock(const Snapshot& data, ProcessId process, Value lock);

} // namespace dwell
