#pragma once

#include "core/model/Table.h"

#include <QAbstractTableModel>

namespace dwell {

// A Table for an item view. Sorting is by value, with unknown values last either way.
class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    // A table with the same columns keeps the order that was chosen, and views keep their place in it.
    void setTable(Table table);
    const Table& table() const { return m_table; }
    Table sortedTable() const;
    const Row& rowAt(int row) const { return m_table.rows[m_order[std::size_t(row)]]; }
    bool holdsText(int column) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    void arrange();
    void announceCells();
    // How many values the cell's percentile needs, if it rests on fewer.
    std::optional<std::int64_t> valuesNeeded(const QModelIndex& index) const;

    Table m_table;
    std::vector<std::size_t> m_order;
    std::vector<bool> m_textColumns;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::DescendingOrder;
};

} // namespace dwell
