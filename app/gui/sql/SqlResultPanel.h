#pragma once

#include "app/gui/views/Panel.h"
#include "app/gui/views/TableModel.h"

namespace dwell {

class FittedTableView;

// Shows values in full, and reads no meaning into the names of columns.
class SqlResultModel : public TableModel {
public:
    QVariant data(const QModelIndex& index, int role) const override;
};

// The rows of a query on the selection. A double click on a row with a start_ns shows that on the timeline.
class SqlResultPanel : public Panel {
public:
    explicit SqlResultPanel(SessionModel& session);

    void run(std::string query);

private:
    Work work() override;
    void present(Table table, const QString& scope);
    void showOnTimeline(int row);

    std::string m_query;
    SqlResultModel m_model;
    FittedTableView* m_view;
};

} // namespace dwell
