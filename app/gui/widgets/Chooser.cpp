#include "app/gui/widgets/Chooser.h"

#include "app/gui/base/Theme.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"

#include <QApplication>
#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPointer>
#include <QTreeWidget>

#include <ranges>

namespace dwell {
namespace {

// Lower is better. Of a path such as "File › Open…", the last part counts most.
std::optional<int> rankOfMatch(const QString& text, const QString& query)
{
    const auto isInText = [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); };
    if (!std::ranges::all_of(query.split(' '), isInText))
        return std::nullopt;
    const QString last = text.section(" › ", -1);
    if (!last.startsWith(query, Qt::CaseInsensitive))
        return 3;
    return query.isEmpty() || last.size() == query.size() ? 0 : last[query.size()].isLetterOrNumber() ? 2 : 1;
}

class Chooser : public QFrame {
public:
    Chooser(QWidget& owner, const QString& prompt, std::vector<ChooserEntry> entries)
        : QFrame{owner.window()}, m_entries{std::move(entries)}, m_field{makeField("chooser", prompt)}
    {
        m_field->setAccessibleName(prompt);
        m_field->installEventFilter(this);
        setStyleRole(*m_list, "plain");
        m_list->setObjectName("choices");
        m_list->setAccessibleName("Matches");
        m_list->setFocusPolicy(Qt::NoFocus);
        m_list->setColumnCount(2);
        m_list->setHeaderHidden(true);
        m_list->setRootIsDecorated(false);
        m_list->setUniformRowHeights(true);
        m_list->setTextElideMode(Qt::ElideMiddle);
        m_list->header()->setStretchLastSection(false);
        m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        m_list->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);

        QBoxLayout* column = makeCard(*this);
        setStyleRole(*this, "popup");
        column->addWidget(m_field);
        column->addWidget(m_list, 1);
        column->addWidget(m_remark);
        const QSize room = parentWidget()->size();
        const QSize size = (QSize{42, 28} * fontMetrics().height()).boundedTo(room - QSize{16, 48});
        setGeometry({QPoint{(room.width() - size.width()) / 2, 32}, size});

        connect(&owner, &QObject::destroyed, this, &QObject::deleteLater);
        connect(m_field, &QLineEdit::textChanged, this, &Chooser::listMatches);
        connect(m_list, &QTreeWidget::itemClicked, this, &Chooser::close);
        listMatches();
        show();
        m_field->setFocus();
    }

protected:
    bool eventFilter(QObject*, QEvent* event) override
    {
        if (event->type() == QEvent::FocusOut) {
            const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
            if (reason != Qt::PopupFocusReason && reason != Qt::ActiveWindowFocusReason)
                deleteLater();
        }
        if (event->type() != QEvent::KeyPress)
            return false;
        switch (static_cast<QKeyEvent*>(event)->key()) {
        case Qt::Key_Up:
        case Qt::Key_Down:
        case Qt::Key_PageUp:
        case Qt::Key_PageDown: QApplication::sendEvent(m_list, event); return true;
        case Qt::Key_Return:
        case Qt::Key_Enter:
            if (m_list->currentItem())
                close(m_list->currentItem());
            return true;
        case Qt::Key_Escape: close(nullptr); return true;
        default: return false;
        }
    }

    // Or the click would take the focus from the field.
    void mousePressEvent(QMouseEvent*) override {}

private:
    void listMatches()
    {
        constexpr int MostListed = 200;
        std::multimap<int, int> matches;
        const QString query = m_field->text().simplified();
        for (int index = 0; const ChooserEntry& entry : m_entries) {
            if (const std::optional<int> rank = rankOfMatch(entry.text, query))
                matches.emplace(*rank, index);
            ++index;
        }
        m_list->clear();
        const QColor muted = Theme::of(palette()).mutedText;
        for (const auto& [rank, index] : matches | std::views::take(MostListed)) {
            const ChooserEntry& entry = m_entries[std::size_t(index)];
            auto* item = new QTreeWidgetItem{m_list, {entry.text, entry.hint}};
            item->setData(0, Qt::UserRole, index);
            item->setForeground(1, muted);
            item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        }
        m_list->setCurrentItem(m_list->topLevelItem(0));
        m_remark->setText(matches.empty() ? "Nothing matches." : "Type more to see the others.");
        m_remark->setVisible(matches.empty() || matches.size() > MostListed);
    }

    void close(const QTreeWidgetItem* chosen)
    {
        if (m_focusBefore)
            m_focusBefore->setFocus();
        hide();
        deleteLater();
        if (chosen)
            m_entries[chosen->data(0, Qt::UserRole).toUInt()].action();
    }

    std::vector<ChooserEntry> m_entries;
    QPointer<QWidget> m_focusBefore = parentWidget()->focusWidget();
    QLineEdit* m_field;
    QTreeWidget* m_list = new QTreeWidget;
    QLabel* m_remark = makeLabel({}, "muted");
};

} // namespace

void offerChoice(QWidget& owner, const QString& prompt, std::vector<ChooserEntry> entries)
{
    new Chooser{owner, prompt, std::move(entries)};
}

} // namespace dwell
