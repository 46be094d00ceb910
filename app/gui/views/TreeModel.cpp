#include "app/gui/views/TreeModel.h"

#include "app/gui/base/Strings.h"

namespace dwell {

void TreeModel::setTable(Table table, std::vector<Unit> rowUnits)
{
    m_rowUnits = std::move(rowUnits);
    const auto isSameRow = [](const Row& left, const Row& right) {
        return left.indent == right.indent && left.cells.front() == right.cells.front();
    };
    if (std::ranges::equal(table.columns, this->table().columns, {}, &Column::key, &Column::key) &&
        std::ranges::equal(table.rows, this->table().rows, isSameRow)) {
        m_cells.setTable(std::move(table));
        // A change to several cells repaints the whole view.
        if (!m_roots.empty())
            emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
        return;
    }

    beginResetModel();
    m_places.assign(table.rows.size(), {});
    m_roots.clear();
    std::vector<std::size_t> above;
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
        while (!above.empty() && table.rows[above.back()].indent >= table.rows[row].indent)
            above.pop_back();
        std::vector<std::size_t>& siblings = above.empty() ? m_roots : m_places[above.back()].children;
        m_places[row] = {above.empty() ? std::nullopt : std::optional{above.back()}, int(siblings.size())};
        siblings.push_back(row);
        above.push_back(row);
    }
    m_cells.setTable(std::move(table));
    endResetModel();
}

QString TreeModel::pathOf(std::size_t row) const
{
    const std::optional<std::size_t> parent = m_places[row].parent;
    return (parent ? pathOf(*parent) + '\n' : QString{}) +
           toQString(formatCell(table().rows[row].cells.front(), Unit::None));
}

const std::vector<std::size_t>& TreeModel::childrenOf(const QModelIndex& parent) const
{
    return parent.isValid() ? m_places[rowOf(parent)].children : m_roots;
}

QModelIndex TreeModel::index(int row, int column, const QModelIndex& parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, childrenOf(parent)[std::size_t(row)])
                                         : QModelIndex{};
}

QModelIndex TreeModel::parent(const QModelIndex& index) const
{
    return index.isValid() && m_places[rowOf(index)].parent ? indexOfRow(*m_places[rowOf(index)].parent)
                                                            : QModelIndex{};
}

int TreeModel::rowCount(const QModelIndex& parent) const
{
    return parent.column() > 0 ? 0 : int(childrenOf(parent).size());
}

int TreeModel::columnCount(const QModelIndex&) const
{
    return m_cells.columnCount();
}

QVariant TreeModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    // In a tree, an empty cell is one that does not apply to this kind of row.
    const Cell& cell = table().rows[rowOf(index)].cells[std::size_t(index.column())];
    if (cell == Cell{})
        return {};
    if (role == Qt::DisplayRole && table().columns[std::size_t(index.column())].unit == Unit::None)
        return toQString(formatCell(cell, m_rowUnits[rowOf(index)]));
    return m_cells.data(m_cells.index(int(rowOf(index)), index.column()), role);
}

QVariant TreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    return m_cells.headerData(section, orientation, role);
}

} // namespace dwell
