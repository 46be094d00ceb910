#pragma once

#include "app/gui/views/TableModel.h"

namespace dwell {

// A Table whose rows are indented, for a tree view. Cells look as they do in a TableModel.
class TreeModel : public QAbstractItemModel {
    Q_OBJECT

public:
    // Views keep their place when only the figures change, and are reset otherwise.
    // Numbers in columns without a unit take their row's.
    void setTable(Table table, std::vector<Unit> rowUnits);
    const Table& table() const { return m_cells.table(); }
    static std::size_t rowOf(const QModelIndex& index) { return index.internalId(); }
    QModelIndex indexOfRow(std::size_t row) const { return createIndex(m_places[row].position, 0, row); }
    // The first cells of the row and of those above it, which find it again in a later table.
    QString pathOf(std::size_t row) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& index) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Place {
        std::optional<std::size_t> parent;
        int position = 0; // among its siblings
        std::vector<std::size_t> children;
    };

    const std::vector<std::size_t>& childrenOf(const QModelIndex& parent) const;

    TableModel m_cells;
    std::vector<Unit> m_rowUnits;
    std::vector<Place> m_places; // by row
    std::vector<std::size_t> m_roots;
};

} // namespace dwell
