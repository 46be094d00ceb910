#include "app/gui/views/FittedTableView.h"

#include "app/gui/widgets/Appearance.h"

#include <QGuiApplication>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

namespace dwell {

namespace {

// A name keeps both its ends, and a sentence its beginning.
class ShorteningDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        option->textElideMode = option->text.trimmed().count(' ') > 2 ? Qt::ElideRight : Qt::ElideMiddle;
    }
};

} // namespace

FittedTableView::FittedTableView(TableModel& model) : m_model{model}
{
    setStyleRole(*this, "plain");
    setModel(&model);
    setShowGrid(false);
    setWordWrap(false);
    setAlternatingRowColors(true);
    setTabKeyNavigation(false);
    setTextElideMode(Qt::ElideMiddle);
    setItemDelegate(new ShorteningDelegate{this});
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(0);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setResizeContentsPrecision(100);
    horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
    setSortingEnabled(true);
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, [this] {
        if (!m_isFitting && horizontalHeader()->underMouse() &&
            QGuiApplication::mouseButtons() != Qt::NoButton)
            m_isSizedByUser = true;
    });
}

void FittedTableView::fitColumns()
{
    constexpr int TitlePadding = 17;
    constexpr int NarrowestText = 110;
    if (m_isSizedByUser)
        return;
    const QScopedValueRollback fitting{m_isFitting, true};
    std::map<int, int> widths;
    int slack = viewport()->width();
    for (int column = 0; column < m_model.columnCount(); ++column) {
        if (isColumnHidden(column))
            continue;
        const int title = fontMetrics().horizontalAdvance(
            m_model.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());

        slack -= widths[column] = std::max(title + TitlePadding, sizeHintForColumn(column) + 2);
    }
    // Long text gives way first. Room to spare is shared, up to a width that the eye can still cross.
    for (auto entry = widths.rbegin(); entry != widths.rend() && slack < 0; ++entry) {
        const int cut =
            m_model.holdsText(entry->first) ? std::clamp(entry->second - NarrowestText, 0, -slack) : 0;
        entry->second -= cut;
        slack += cut;
    }
    const int share = std::clamp(slack / std::max(1, int(widths.size())), 0, 90);
    for (const auto& [column, width] : widths)
        setColumnWidth(column, width + share);
}

void FittedTableView::resizeEvent(QResizeEvent* event)
{
    QTableView::resizeEvent(event);
    fitColumns();
}

} // namespace dwell
