#include "app/gui/sql/SqlResultPanel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/views/FittedTableView.h"
#include "core/analyses/Scope.h"
#include "storage/sql/SqlQuery.h"

#include <QHeaderView>
#include <QTableView>

namespace dwell {
namespace {

constexpr std::size_t MostShownRows = 100'000;

std::optional<Nanos> timeIn(const Table& table, const Row& row, std::string_view key)
{
    const auto column = std::ranges::find(table.columns, key, &Column::key);
    const auto* time =
        column == table.columns.end()
            ? nullptr
            : std::get_if<std::int64_t>(&row.cells[std::size_t(column - table.columns.begin())]);
    return time != nullptr && *time >= 0 && *time < Forever / 4 ? std::optional{*time} : std::nullopt;
}

} // namespace

QVariant SqlResultModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const Cell& cell = rowAt(index.row()).cells[std::size_t(index.column())];
    switch (role) {
    case Qt::DisplayRole: return toQString(formatSqlCell(cell));
    case Qt::TextAlignmentRole: return TableModel::data(index, role);
    case Qt::ToolTipRole:
        if (const auto time = numberIn(cell);
            time && table().columns[std::size_t(index.column())].key.ends_with("_ns"))
            return toQString(formatDuration(*time));
        return cell == Cell{} ? QString{"NULL"} : toRichText(toQString(formatSqlCell(cell)));
    default: return {};
    }
}

SqlResultPanel::SqlResultPanel(SessionModel& session)
    : Panel{session, "sql", "Result"}, m_view{new FittedTableView{m_model}}
{
    setContent(m_view, new ExportMenu{*this, "Query", [this] { return m_model.sortedTable(); }});
    connect(m_view, &QTableView::activated, this,
            [this](const QModelIndex& index) { showOnTimeline(index.row()); });
}

void SqlResultPanel::run(std::string query)
{
    m_query = std::move(query);
    m_view->horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
    invalidate();
}

Panel::Work SqlResultPanel::work()
{
    return [this, text = m_query](const Snapshot& snapshot, const Selection& selection,
                                  std::stop_token stop) -> Presentation {
        const Nanos begun = monotonicNow();
        SqlQuery query{snapshot, selection, text, std::move(stop)};
        Table table = query.next(MostShownRows);
        const bool hasMore = table.rows.size() == MostShownRows && !query.next(1).rows.empty();
        table.notes = query.notes();
        if (hasMore)
            table.notes.insert(
                table.notes.begin(),
                "There are more rows than are shown or exported here; 'dwell sql' prints all.");
        const std::string scope = (hasMore ? "the first " : "") + countOf(std::ssize(table.rows), "row") +
                                  " in " + formatDuration(double(monotonicNow() - begun)) + ", " +
                                  describeScope(snapshot, selection);
        return
            [this, table = std::move(table), scope]() mutable { present(std::move(table), toLine(scope)); };
    };
}

void SqlResultPanel::present(Table table, const QString& scope)
{
    setHeading({}, scope);
    setFootnote(toLines(table.notes, ' '));
    m_model.setTable(std::move(table));
    if (m_model.rowCount() == 0)
        return showEmpty("The query gives no rows.");
    showContent();
    m_view->fitColumns();
}

void SqlResultPanel::showOnTimeline(int row)
{
    const auto time = [&](std::string_view key) { return timeIn(m_model.table(), m_model.rowAt(row), key); };
    const Nanos origin = session().snapshot()->range().begin;
    if (const std::optional<Nanos> start = time("start_ns"))
        session().showRange(
            {origin + *start, origin + time("end_ns").value_or(*start + time("duration_ns").value_or(0))});
}

} // namespace dwell
