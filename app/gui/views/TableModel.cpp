#include "app/gui/views/TableModel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/base/Theme.h"
#include "app/gui/charts/Percentiles.h"
#include "core/analyses/RowOrder.h"
#include "core/model/FunctionNames.h"

#include <QGuiApplication>
#include <QPalette>
#include <QThreadPool>

#include <numeric>

namespace dwell {
namespace {

// Freeing a large table would hold up the window.
void discard(Table table)
{
    constexpr std::size_t ManyRows = 10'000;
    if (table.rows.size() >= ManyRows)
        QThreadPool::globalInstance()->start(
            [held = std::make_shared<Table>(std::move(table))] { *held = {}; });
}

} // namespace

void TableModel::setTable(Table table)
{
    const int before = rowCount();
    const int after = int(table.rows.size());
    const bool hasSameColumns =
        std::ranges::equal(table.columns, m_table.columns, {}, &Column::key, &Column::key);
    if (!hasSameColumns)
        beginResetModel();
    else if (after > before)
        beginInsertRows({}, before, after - 1);
    else if (after < before)
        beginRemoveRows({}, after, before - 1);

    // Rows come and go at the end first, and only then change, as views expect.
    if (hasSameColumns && after != before) {
        const std::size_t blank = m_table.rows.size();
        m_table.rows.push_back({std::vector<Cell>(table.columns.size())});
        m_order.resize(std::size_t(after), blank);
        after > before ? endInsertRows() : endRemoveRows();
    }

    discard(std::exchange(m_table, std::move(table)));
    m_textColumns.assign(m_table.columns.size(), false);
    for (const Row& row : m_table.rows) {
        for (std::size_t column = 0; column < row.cells.size(); ++column)
            m_textColumns[column] =
                m_textColumns[column] || std::holds_alternative<std::string>(row.cells[column]);
    }
    arrange();
    hasSameColumns ? announceCells() : endResetModel();
}

Table TableModel::sortedTable() const
{
    Table sorted{m_table.columns, {}, m_table.notes};
    for (const std::size_t row : m_order)
        sorted.rows.push_back(m_table.rows[row]);
    return sorted;
}

bool TableModel::holdsText(int column) const
{
    return m_textColumns[std::size_t(column)];
}

void TableModel::arrange()
{
    m_order.resize(m_table.rows.size());
    std::iota(m_order.begin(), m_order.end(), 0);
    // Sorting would tear a tree apart.
    if (m_sortColumn < 0 || m_sortColumn >= columnCount() || std::ranges::any_of(m_table.rows, &Row::indent))
        return;
    m_order = orderOfRows(m_table, std::size_t(m_sortColumn),
                          m_sortOrder == Qt::AscendingOrder ? SortOrder::Ascending : SortOrder::Descending);
}

void TableModel::announceCells()
{
    if (rowCount() == 0)
        return;
    emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
    emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
}

void TableModel::sort(int column, Qt::SortOrder order)
{
    m_sortColumn = column;
    m_sortOrder = order;
    arrange();
    announceCells();
}

int TableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_order.size());
}

int TableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_table.columns.size());
}

std::optional<std::int64_t> TableModel::valuesNeeded(const QModelIndex& index) const
{
    const auto percentile =
        std::ranges::find(Percentiles, m_table.columns[index.column()].key, &Percentile::columnKey);
    if (percentile == Percentiles.end())
        return std::nullopt;
    const double count = numberIn(rowAt(index.row()).cells[m_table.columnOf("count")]).value_or(0);
    return count < double(percentile->valuesNeeded()) ? std::optional{percentile->valuesNeeded()}
                                                      : std::nullopt;
}

QVariant TableModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const Cell& cell = rowAt(index.row()).cells[index.column()];
    const auto text = [&] { return toQString(formatCell(cell, m_table.columns[index.column()].unit)); };
    switch (role) {
    case Qt::DisplayRole:
        if (const auto* name = std::get_if<std::string>(&cell);
            name && m_table.columns[index.column()].key == "function")
            return toLine(shortNameOf(*name));
        return QString{index.column() == 0 ? 4 * rowAt(index.row()).indent : 0, ' '} + text();
    case Qt::TextAlignmentRole: return headerData(index.column(), Qt::Horizontal, role);
    case Qt::ForegroundRole:
        return cell == Cell{} || valuesNeeded(index) ? QVariant{Theme::of(QGuiApplication::palette()).unknown}
                                                     : QVariant{};
    case Qt::ToolTipRole:
        if (cell == Cell{})
            return "Unknown";
        if (const auto needed = valuesNeeded(index))
            return toQString("This percentile needs " + countOf(*needed, "value") + " to be steady.");
        return holdsText(index.column()) ? toRichText(text()) : QVariant{};
    default: return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    if (role == Qt::TextAlignmentRole)
        return int((holdsText(section) ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
    return role == Qt::DisplayRole ? toQString(m_table.columns[section].title) : QVariant{};
}

} // namespace dwell
