#pragma once

#include "app/gui/views/Panel.h"
#include "app/gui/views/TreeModel.h"
#include "core/live/PeriodReport.h"

#include <QSet>

class QCheckBox;
class QTreeView;

namespace dwell {

// Groups, nodes and rows, with the figures of one period beside the cumulative ones. The period is the
// selected range, or else the latest.
class MetricTreePanel : public Panel {
    Q_OBJECT

public:
    explicit MetricTreePanel(SessionModel& session);

    // Null until there is an answer.
    const TreeLine* currentLine() const;
    // The node that the current line belongs to, or else the first with figures below it.
    const TreeLine* currentNode() const;

    bool hasBuckets(const TreeLine& line) const;

signals:
    void currentChanged();

private:
    struct Totals;
    struct Answer;

    Work work() override;
    void present(Answer answer);
    void turnPage(int by);

    TreeModel m_model;
    QTreeView* m_view;
    QCheckBox* m_byThread;
    std::shared_ptr<Totals> m_totals;
    std::vector<TreeLine> m_lines;
    TimeRange m_period;
    Nanos m_periodLength = DefaultPeriod;
    QSet<QString> m_folded;
    QString m_currentPath;
};

} // namespace dwell
