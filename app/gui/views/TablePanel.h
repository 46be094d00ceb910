#pragma once

#include "app/gui/views/Panel.h"
#include "app/gui/views/TableModel.h"
#include "core/analyses/Analyses.h"

namespace dwell {

// Runs the analysis of this name from the registry, and exports its table.
class AnalysisPanel : public Panel {
public:
    // In place of the registry's.
    void setAnalysis(AnalysisFunction* run) { m_run = run; }

protected:
    AnalysisPanel(SessionModel& session, std::string_view analysis, const QString& title);

    void setContent(QWidget* content);
    virtual void present(Table table) = 0;
    virtual Table shownTable() const = 0;

private:
    Work work() override;

    QString m_subject;
    AnalysisFunction* m_run = nullptr;
};

class FittedTableView;

// An analysis as a sortable table. A double click shows the evidence of a row on the timeline.
class TablePanel : public AnalysisPanel {
    Q_OBJECT

public:
    TablePanel(SessionModel& session, std::string_view analysis, const QString& title);

    const Table& table() const { return m_model.table(); }
    // They stay in exports.
    void hideColumns(std::vector<std::string_view> keys) { m_hiddenColumns = std::move(keys); }
    // Replaces what a double click does.
    void setRowAction(std::function<void(const Row&)> action) { m_rowAction = std::move(action); }

    // Makes this a list to choose from: `isChosen` says which rows to highlight.
    void setChoice(std::function<bool(const Row&)> isChosen, bool allowsSeveral);
    void highlightChoice();
    // For a table of functions: a click selects the one in its row.
    void chooseFunctionsByRow();

signals:
    // The user has moved to this row.
    void rowPointedAt(const dwell::Row& row);
    void rowsChosen(const std::vector<dwell::Selection>& evidence);

protected:
    void present(Table table) override;

private:
    Table shownTable() const override { return m_model.sortedTable(); }
    void reportChoice();

    TableModel m_model;
    FittedTableView* m_view;
    std::vector<std::string_view> m_hiddenColumns;
    std::function<void(const Row&)> m_rowAction;
    std::function<bool(const Row&)> m_isChosen;
    bool m_isUpdating = false;
};

} // namespace dwell
