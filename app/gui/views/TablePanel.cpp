#include "app/gui/views/TablePanel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/views/FittedTableView.h"
#include "core/analyses/Analyses.h"
#include "core/analyses/Scope.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace dwell {

AnalysisPanel::AnalysisPanel(SessionModel& session, std::string_view analysis, const QString& title)
    : Panel{session, analysis, title}, m_subject{title}
{
}

void AnalysisPanel::setContent(QWidget* content)
{
    Panel::setContent(content, new ExportMenu{*this, m_subject, [this] { return shownTable(); }});
}

Panel::Work AnalysisPanel::work()
{
    AnalysisFunction* run = m_run != nullptr ? m_run : findAnalysis(objectName().toStdString()).run;
    return [this, run](const Snapshot& snapshot, const Selection& selection,
                       std::stop_token stop) -> Presentation {
        return [this, table = run(snapshot, selection, stop),
                scope = toLine(describeScope(snapshot, selection))]() mutable {
            setHeading({}, scope);
            present(std::move(table));
        };
    };
}

TablePanel::TablePanel(SessionModel& session, std::string_view analysis, const QString& title)
    : AnalysisPanel{session, analysis, title}, m_view{new FittedTableView{m_model}}
{
    setContent(m_view);
    m_rowAction = [&session](const Row& row) {
        if (row.evidence == Selection{})
            return;
        session.select(row.evidence);
        session.showSelection();
    };
    connect(m_view, &QTableView::activated, this,
            [this](const QModelIndex& index) { m_rowAction(Row{m_model.rowAt(index.row())}); });
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &TablePanel::reportChoice);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid() && !m_isUpdating)
                    emit rowPointedAt(Row{m_model.rowAt(index.row())});
            });
    connect(&session, &SessionModel::selectionChanged, this, &TablePanel::highlightChoice);
    connect(m_view->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
            [this] { m_isChosen ? highlightChoice() : m_view->clearSelection(); });
}

void TablePanel::setChoice(std::function<bool(const Row&)> isChosen, bool allowsSeveral)
{
    m_isChosen = std::move(isChosen);
    m_view->setSelectionMode(allowsSeveral ? QTableView::ExtendedSelection : QTableView::SingleSelection);
}

void TablePanel::chooseFunctionsByRow()
{
    setChoice(
        [this](const Row& row) {
            return row.evidence.function && row.evidence.function == session().selection().function;
        },
        false);
    connect(this, &TablePanel::rowsChosen, this, [this](const std::vector<Selection>& evidence) {
        Selection selection = session().selection();
        selection.function = evidence.empty() ? std::nullopt : evidence.front().function;
        session().select(std::move(selection));
    });
}

void TablePanel::highlightChoice()
{
    if (!m_isChosen || m_isUpdating)
        return;
    QItemSelection rows;
    for (int first = 0, last = 0; first < m_model.rowCount(); first = ++last) {
        while (last < m_model.rowCount() && m_isChosen(m_model.rowAt(last)))
            ++last;
        if (last > first)
            rows.select(m_model.index(first, 0), m_model.index(last - 1, m_model.columnCount() - 1));
    }
    const QScopedValueRollback updating{m_isUpdating, true};
    m_view->selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
}

void TablePanel::reportChoice()
{
    if (!m_isChosen || m_isUpdating)
        return;
    std::vector<Selection> evidence;
    for (const QItemSelectionRange& range : m_view->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            evidence.push_back(m_model.rowAt(row).evidence);
    }
    const QScopedValueRollback updating{m_isUpdating, true};
    emit rowsChosen(evidence);
}

void TablePanel::present(Table table)
{
    {
        const QScopedValueRollback updating{m_isUpdating, true};
        m_model.setTable(std::move(table));
    }
    const Table& shown = m_model.table();
    setFootnote(shown.rows.empty() ? QString{} : toLines(shown.notes, ' '));
    if (shown.rows.empty())
        return showEmpty(toLines(shown.notes, '\n'));

    for (std::size_t index = 0; index < shown.columns.size(); ++index) {
        const Column& column = shown.columns[index];
        m_view->setColumnHidden(int(index),
                                !column.isForPeople || std::ranges::count(m_hiddenColumns, column.key) > 0);
    }
    showContent();
    m_view->fitColumns();
    highlightChoice();
}

} // namespace dwell
