#pragma once

#include "core/base/Time.h"

namespace dwell {

// A live source of events. The recorder drives all of them from one thread, so none may block.
class Collector {
public:
    virtual ~Collector() = default;

    // Takes what has accumulated, and returns when it next wants a turn.
    virtual Nanos poll(Nanos now) = 0;

    // Called before each commit, to bring open spans and gaps up to date.
    virtual void prepareCommit(Nanos /*now*/) {}

    // Takes the rest and lets go of the target.
    virtual void finish(Nanos end) = 0;
};

} // namespace dwell
