#pragma once

#include "app/gui/timeline/Layout.h"
#include "app/gui/timeline/Surface.h"

namespace dwell {
struct SampleRuns;
}

namespace dwell::timeline {

// One picture of the timeline, in device pixels: the axis along the top, names on the left, and the rows.
struct Scene {
    SnapshotPtr data;
    QRect plot;     // where the rows go
    int scroll = 0; // how much of the rows is above the plot
    Viewport viewport;
    std::vector<RowLayout> rows;
    Selection selection;
    std::shared_ptr<const Picks> picks; // when set, all other spans are dimmed
    std::shared_ptr<const Picks> late;
    std::shared_ptr<const SampleRuns> samples;

    int yOf(int rowY) const { return plot.top() + rowY - scroll; }
    QRect rectOf(const TrackRow& row, Run run) const
    {
        return {plot.left() + run.left, yOf(row.top), run.width(), row.height};
    }
    // Of the line that holds the name, which stays in view for as long as its section does.
    QRect nameRectOf(const Section& section, const Look& look) const;
    QRect foldRectOf(const Section& section, const Look& look) const;
};

QRect plotOf(QSize size, int namesWidth, const Look& look);

// A label on a solid ground, moved sideways as far as it takes to stay over the plot.
struct Flag {
    QPoint centre;
    std::string text;
    QColor color;
};

// All but the axis's labels, which depend on the flags.
void paintScene(Surface& surface, const Scene& scene);
// Shades the range, and adds a flag with its length.
void paintRange(Surface& surface, const Scene& scene, TimeRange range, std::vector<Flag>& flags);
// The flags, and the times on the axis that they leave whole.
void paintLabels(Surface& surface, const Scene& scene, std::span<const Flag> flags);

} // namespace dwell::timeline
