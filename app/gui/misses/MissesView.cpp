#include "app/gui/misses/MissCard.h"
#include "app/gui/views/SpanLink.h"
#include "app/gui/views/TablePanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Widgets.h"

#include <QBoxLayout>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>

namespace dwell {
namespace {

class MissesView : public QWidget {
public:
    explicit MissesView(SessionModel& session) : m_session{session}
    {
        auto* causes = new TablePanel{session, "causes", "Causes"};
        auto* misses = new TablePanel{session, "misses", "Late spans"};
        misses->hideColumns({"place", "evidence"});
        for (TablePanel* panel : {causes, misses}) {
            panel->setRowAction([this](const Row& row) { m_link.show(row.evidence); });
            connect(panel, &TablePanel::rowPointedAt, this, [this](const Row& row) {
                m_pointedIn = m_session.selection();
                explain(row);
            });
        }

        QBoxLayout* column = makeCard(*m_frame);
        column->addWidget(makeScrolling(m_card));
        m_card->setBackgroundRole(QPalette::Base);
        QTabWidget* lower = makeTabs({{"Late spans", misses}, {"Late against on time", makeContrast()}});
        // One empty panel says enough. Until the user points at a row, the card has the worst of the first
        // cause.
        connect(causes, &Panel::answered, this, [this, causes, lower] {
            const std::vector<Row>& rows = causes->table().rows;
            lower->setVisible(!rows.empty());
            m_frame->setVisible(!rows.empty());
            if (!rows.empty() && m_pointedIn != m_session.selection())
                explain(rows.front());
        });
        connect(&session, &SessionModel::edited, this, [this] { m_pointedIn.reset(); });
        makeColumn(this)->addWidget(
            split(Qt::Vertical, split(Qt::Horizontal, causes, m_frame, 60), lower, 45));
        setContentsMargins(8, 8, 8, 8);
    }

private:
    void explain(const Row& row)
    {
        m_finder.find(row.evidence, [this](const std::optional<SpanRef>& span) { m_card->explain(span); });
    }

    QWidget* makeContrast()
    {
        auto* contrast = new TablePanel{m_session, "contrast", "Functions"};
        contrast->chooseFunctionsByRow();
        QToolButton* flame = makeFlatButton({}, "Flame Graph of the Late Spans");
        contrast->addControl(flame);
        connect(contrast, &Panel::answered, flame,
                [=] { flame->setEnabled(!contrast->table().rows.empty()); });
        connect(flame, &QToolButton::clicked, this, [this, contrast] {
            Selection late = contrast->table().rows.front().evidence;
            late.function = m_session.selection().function;
            m_session.select(std::move(late));
            reveal(*parentWidget()->findChild<Panel*>("flame"));
        });
        return contrast;
    }

    SessionModel& m_session;
    SpanLink m_link{m_session};
    SpanLink m_finder{m_session};
    QFrame* m_frame = new QFrame;
    MissCard* m_card = new MissCard{m_session, Qt::Vertical};
    std::optional<Selection> m_pointedIn;
};

} // namespace

QWidget* makeMissesView(SessionModel& session)
{
    return new MissesView{session};
}

} // namespace dwell
