#pragma once

#include "core/base/Time.h"

#include <memory>

namespace dwell {

// A live source of events. The recorder drives all of them from one thread, so none may block.
class Collector {
public:
    virtual ~Collector() = default;

    // Called before the session begins, so it may take its time.
    virtual void inspect(int /*targetPid*/) {}
    virtual void start(Nanos /*begin*/) {}

    // Takes what has accumulated, and returns when it next wants a turn.
    virtual Nanos poll(Nanos now) = 0;

    // Called before each commit, to bring open spans and gaps up to date.
    virtual void prepareCommit(Nanos /*now*/) {}

    // Takes the rest and lets go of the target.
    virtual void finish(Nanos end) = 0;
};

class SessionBuilder;
using CollectorFactory = std::unique_ptr<Collector>(SessionBuilder& session);

#define DWELL_COLLECTOR(factory) CollectorFactory factory;
#include "collectors/Collectors.def"
#undef DWELL_COLLECTOR

} // namespace dwell
