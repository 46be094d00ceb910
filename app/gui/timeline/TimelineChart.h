#pragma once

#include "app/gui/base/Chart.h"
#include "app/gui/timeline/Canvas.h"

namespace dwell::timeline {

// The timeline as it is exported. It holds no widget.
class TimelineChart : public Chart {
public:
    // The selection's range and threads.
    TimelineChart(SnapshotPtr data, const Selection& selection);
    // What the canvas shows.
    explicit TimelineChart(Canvas& canvas);

    QString chartTitle() const override { return "Timeline"; }
    QString chartScope() const override;
    QSize chartSize() const override { return m_size; }
    void paintChart(QPainter& painter, const QRect& area) const override;
    // A row for each box or step of the picture.
    Table chartTable() const override;

private:
    Rows rowsFor(const Look& look) const;
    Scene sceneOf(const Look& look, QSize size) const;
    void fitHeight(int tallest);

    SnapshotPtr m_data;
    Selection m_selection;
    Selection m_shown; // narrows the rows
    TimeRange m_view;
    Folds m_folds;
    std::size_t m_firstRow = 0;
    std::size_t m_sectionsLeftOut = 0;
    int m_namesWidth = DefaultNamesWidth;
    QSize m_size;
};

} // namespace dwell::timeline
