#include "app/gui/base/Strings.h"
#include "app/gui/stacks/ProfileTree.h"
#include "app/gui/stacks/StackPanels.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/widgets/Appearance.h"
#include "core/analyses/Scope.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTreeView>

#include <set>

namespace dwell {
namespace {

// Branches come into being as rows are opened.
class BranchModel : public QAbstractItemModel {
public:
    ProfileTree* tree() const { return m_tree.get(); }
    void setTree(std::shared_ptr<ProfileTree> tree)
    {
        beginResetModel();
        m_tree = std::move(tree);
        m_columns = m_tree->columns();
        endResetModel();
    }

    static BranchId idOf(const QModelIndex& index)
    {
        return index.isValid() ? BranchId(index.internalId()) : BranchId::Root;
    }

    QModelIndex indexOfBranch(BranchId id) const
    {
        if (id == BranchId::Root)
            return {};
        const std::uint32_t first = m_tree->branches.childrenOf(m_tree->branches[id].parent).first;
        return createIndex(int(indexOf(id) - first), 0, indexOf(id));
    }

    QModelIndex index(int row, int column, const QModelIndex& parent) const override
    {
        return hasIndex(row, column, parent)
                   ? createIndex(row, column,
                                 indexOf(m_tree->branches.childrenOf(idOf(parent))[std::size_t(row)]))
                   : QModelIndex{};
    }

    QModelIndex parent(const QModelIndex& index) const override
    {
        return index.isValid() ? indexOfBranch(m_tree->branches[idOf(index)].parent) : QModelIndex{};
    }

    bool hasChildren(const QModelIndex& parent) const override
    {
        return m_tree && parent.column() <= 0 && m_tree->branches[idOf(parent)].hasChildren();
    }

    int rowCount(const QModelIndex& parent) const override
    {
        return hasChildren(parent) ? int(m_tree->branches.childrenOf(idOf(parent)).count) : 0;
    }

    int columnCount(const QModelIndex&) const override { return int(m_columns.size()); }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (!index.isValid())
            return {};
        const Branch branch = m_tree->branches[idOf(index)];
        const auto column = std::size_t(index.column());
        switch (role) {
        case Qt::DisplayRole:
            return column == 0
                       ? toLine(shownNameOf(*m_tree->profile, branch.label, m_tree->isInFull)) +
                             (branch.isInlined ? " (inlined)" : "")
                       : toQString(formatCell(m_tree->cellsOf(branch)[column], m_columns[column].unit));
        case Qt::ToolTipRole: return m_tree->toolTipOf(idOf(index));
        case Qt::TextAlignmentRole: return headerData(index.column(), Qt::Horizontal, role);
        default: return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation, int role) const override
    {
        if (section < 0 || section >= std::ssize(m_columns))
            return {};
        if (role == Qt::TextAlignmentRole)
            return int((section == 0 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
        return role == Qt::DisplayRole ? toQString(m_columns[std::size_t(section)].title) : QVariant{};
    }

private:
    std::shared_ptr<ProfileTree> m_tree;
    std::vector<Column> m_columns;
};

class TreePanel : public Panel {
public:
    TreePanel(ProfileSource& source, bool isInverted, const QString& title)
        : Panel{source.session(), title.toLower().toStdString(), title},
          m_source{source},
          m_isInverted{isInverted}
    {
        setStyleRole(*m_view, "plain");
        m_view->setModel(&m_model);
        m_view->setUniformRowHeights(true);
        m_view->setIndentation(12);
        m_view->setAlternatingRowColors(true);
        m_view->setTextElideMode(Qt::ElideMiddle);
        m_view->header()->setStretchLastSection(false);
        m_view->header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("00,000,000") + 8);
        setContent(m_view, new ExportMenu{*this, title, [this] { return shownTable(); }});

        connect(&source, &ProfileSource::changed, this, [this] {
            m_isArranged = false;
            invalidate();
        });
        connect(m_view, &QTreeView::expanded, this,
                [this](const QModelIndex& index) { m_open.insert(pathOf(index)); });
        connect(m_view, &QTreeView::collapsed, this,
                [this](const QModelIndex& index) { m_open.erase(pathOf(index)); });
        // Not the current row, which also changes when Tab only passes through.
        connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
                [this](const QItemSelection& chosen) {
                    if (!m_isUpdating && !chosen.isEmpty())
                        m_source.selectFunction(m_model.tree()
                                                    ->branches[BranchModel::idOf(chosen.first().topLeft())]
                                                    .label.function());
                });
    }

private:
    using Path = std::vector<Label>;

    Path pathOf(const QModelIndex& index) const
    {
        return index.isValid() ? m_model.tree()->branches.pathOf(BranchModel::idOf(index)) : Path{};
    }

    QModelIndex indexAt(const Path& path) const
    {
        Branches& branches = m_model.tree()->branches;
        const BranchId id = branches.follow(path);
        return branches[id].depth == std::ssize(path) ? m_model.indexOfBranch(id) : QModelIndex{};
    }

    Work work() override
    {
        return [this, fetch = m_source.fetcher(), isInverted = m_isInverted,
                isInFull = m_source.options().isInFull](const Snapshot& snapshot, const Selection& selection,
                                                        std::stop_token stop) -> Presentation {
            auto tree = std::make_shared<ProfileTree>(fetch(selection, stop), isInverted, isInFull);
            tree->branches.childrenOf(BranchId::Root);
            return [this, tree, scope = toLine(describeScope(snapshot, selection))] {
                setHeading({}, scope);
                present(tree);
            };
        };
    }

    void present(const std::shared_ptr<ProfileTree>& tree)
    {
        const QScopedValueRollback updating{m_isUpdating, true};
        const Path current = pathOf(m_view->currentIndex());
        const int scroll = m_view->verticalScrollBar()->value();
        m_model.setTree(tree);
        for (int index = 0; const Column& column : tree->columns())
            m_view->setColumnHidden(index++, !column.isForPeople);
        m_view->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        if (!std::exchange(m_isArranged, !tree->profile->isEmpty()))
            openHottestPath();
        for (const Path& path : std::set{m_open})
            m_view->expand(indexAt(path));
        m_view->selectionModel()->setCurrentIndex(indexAt(current), QItemSelectionModel::ClearAndSelect |
                                                                        QItemSelectionModel::Rows);
        showContent();
        m_view->doItemsLayout();
        m_view->verticalScrollBar()->setValue(scroll);
    }

    // For as long as one callee has most of the cost.
    void openHottestPath()
    {
        constexpr int Deepest = 12;
        Branches& branches = m_model.tree()->branches;
        m_open.clear();
        for (BranchId id = BranchId::Root;
             !m_isInverted && branches[id].hasChildren() && branches[id].depth < Deepest;) {
            const BranchId child = branches.childrenOf(id)[0];
            if (id != BranchId::Root && branches[child].total.weight < branches[id].total.weight / 2)
                break;
            m_open.insert(branches.pathOf(id = child));
        }
    }

    Table shownTable() const
    {
        std::vector<BranchId> ids;
        for (QModelIndex index = m_model.index(0, 0, {}); index.isValid(); index = m_view->indexBelow(index))
            ids.push_back(BranchModel::idOf(index));
        return m_model.tree()->tableOf(std::move(ids));
    }

    ProfileSource& m_source;
    bool m_isInverted;
    BranchModel m_model;
    QTreeView* m_view = new QTreeView;
    std::set<Path> m_open;
    bool m_isArranged = false;
    bool m_isUpdating = false;
};

} // namespace

Panel* makeTreePanel(ProfileSource& source, bool isInverted)
{
    return new TreePanel{source, isInverted, isInverted ? "Bottom-up" : "Top-down"};
}

} // namespace dwell
