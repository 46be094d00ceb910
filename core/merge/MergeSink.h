#pragma once

#include "core/builders/Sink.h"
#include "core/lanes/Remains.h"

namespace dwell {

// A sink that also takes what long recordings have kept in place of their old events.
class MergeSink : public Sink {
public:
    // All of a lane's remains come before its events.
    virtual void addRemains(LaneId lane, const Track& track, Remains remains) = 0;
    // Stands for the next events of the lane: a chunk at level 0, and otherwise a full page of that level.
    virtual void appendDropped(LaneId lane, const Track& track, int level, Outline outline) = 0;
    // One of Catalog::dropped.
    virtual void addDroppedRange(TimeRange range) = 0;
};

} // namespace dwell
