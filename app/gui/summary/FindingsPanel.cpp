#include "app/gui/summary/FindingsPanel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/base/Theme.h"
#include "app/gui/views/SpanLink.h"
#include "app/gui/views/TablePanel.h"
#include "app/gui/widgets/Widgets.h"

#include <QEvent>
#include <QLayout>
#include <QTabWidget>

#include <csignal>

namespace dwell {
namespace {

// Answers to the user's questions come before what every program has. Topics not listed go with the empty
// one.
int weightOf(std::string_view topic, bool hasDeadline)
{
    constexpr auto Order = std::to_array<std::string_view>({"imbalance", "idle", "idle_zones", "contention",
                                                            "frames", "requests", "zones", "functions", "",
                                                            "threads", "cpus", "frequency", "summary"});
    const bool isOfMisses = topic == "misses" || topic == "causes";
    if (isOfMisses && hasDeadline)
        return -1;
    const auto* place = std::ranges::find(Order, topic);
    return int((place == Order.end() ? std::ranges::find(Order, "") : place) - Order.begin());
}

class FindingsPanel : public AnalysisPanel {
public:
    FindingsPanel(SessionModel& session, QTabWidget& details)
        : AnalysisPanel{session, "findings", "Findings"}, m_details{details}
    {
        m_text->setObjectName("sentences");
        m_text->setTextFormat(Qt::RichText);
        m_text->setTextInteractionFlags(Qt::TextBrowserInteraction);
        m_text->setAlignment(Qt::AlignTop);
        m_text->setContextMenuPolicy(Qt::NoContextMenu);
        setContent(m_text);
        m_text->setAccessibleName({}); // so that the sentences are read out
        connect(m_text, &QLabel::linkActivated, this, [this](const QString& target) {
            if (target != "fold")
                return follow(target.toUInt());
            m_isUnfolded = !m_isUnfolded;
            // The label is still handling the click.
            QMetaObject::invokeMethod(this, &FindingsPanel::writeText, Qt::QueuedConnection);
        });
    }

private:
    Table shownTable() const override { return m_table; }

    void present(Table table) override
    {
        m_table = std::move(table);
        writeText();
        showContent();
    }

    void changeEvent(QEvent* event) override
    {
        if (event->type() == QEvent::PaletteChange)
            writeText();
        AnalysisPanel::changeEvent(event);
    }

    std::vector<std::size_t> rowsInOrder() const
    {
        const SessionInfo& info = session().snapshot()->info();
        const bool hasDeadline = !info.deadlines.empty() || session().selection().deadline;
        const bool hasFailed = info.exitCode.value_or(0) != 0 && info.exitCode != 128 + SIGTERM;
        std::vector<std::size_t> rows(m_table.rows.size());
        std::iota(rows.begin(), rows.end(), 0);
        std::ranges::stable_sort(rows, {}, [&](std::size_t row) {
            return hasFailed && topicOf(row) == "summary" ? -2 : weightOf(topicOf(row), hasDeadline);
        });
        return rows;
    }

    // Of many, the first on each of the weightiest topics.
    std::vector<std::size_t> leadingRows() const
    {
        constexpr std::size_t MostLeading = 7;
        std::vector<std::size_t> rows = rowsInOrder();
        if (rows.size() <= MostLeading + 1)
            return rows;
        std::map<std::string, int> seen;
        std::erase_if(rows, [&](std::size_t row) {
            return ++seen[topicOf(row)] > (isOneSpan(row) || topicOf(row) == "summary" ? 2 : 1);
        });
        rows.resize(std::min(rows.size(), MostLeading));
        return rows;
    }

    void writeText()
    {
        const Theme theme = Theme::of(palette());
        const QString line = "<tr><td style='color:" + theme.mutedText.name() +
                             "'>%1&nbsp;</td><td style='color:%2'>%3</td></tr>";
        const auto link = [&](const QString& target, const QString& text) {
            return QString{"<a href='%1' style='text-decoration:none; color:%2'>%3</a>"}.arg(
                target, theme.accent.name(), text.toHtmlEscaped().replace(' ', "&nbsp;"));
        };
        const std::vector<std::size_t> leading = leadingRows();
        QString lines;
        for (const std::size_t row : m_isUnfolded ? rowsInOrder() : leading) {
            QString sentence = toRichText(toQString(formatCell(m_table.cell(row, "finding"), Unit::None)));
            if (topicOf(row) != "summary")
                sentence += ' ' + link(QString::number(row), "See " + destinationOf(row) + " ›");
            lines += line.arg("•", theme.text.name(), sentence);
        }
        if (const std::size_t others = m_table.rows.size() - leading.size(); others > 0)
            lines +=
                line.arg("", theme.text.name(),
                         link("fold", m_isUnfolded ? "Show fewer" : QString{"Show %1 more"}.arg(others)));
        for (const std::string& note : m_table.notes)
            lines += line.arg("–", theme.mutedText.name(), toRichText(toLine(note)));
        m_text->setText("<table cellspacing='0' cellpadding='2'>" + lines + "</table>");
        fitText();
    }

    void resizeEvent(QResizeEvent*) override { fitText(); }

    // Left to the layouts, wrapped lines are cut off in a narrow window.
    void fitText()
    {
        const QMargins margins = layout()->contentsMargins();
        m_text->setMinimumHeight(0);
        m_text->setMinimumHeight(m_text->heightForWidth(contentsRect().marginsRemoved(margins).width()));
    }

    const std::string& topicOf(std::size_t row) const
    {
        return std::get<std::string>(m_table.cell(row, "topic"));
    }
    bool isOneSpan(std::size_t row) const { return topicOf(row) == "causes"; }

    Panel* evidencePanelOf(std::size_t row) const
    {
        for (const QWidget* outer = parentWidget(); outer; outer = outer->parentWidget()) {
            if (auto* panel = outer->findChild<Panel*>(toQString(topicOf(row))))
                return panel;
        }
        return nullptr;
    }

    // The title of the view that the link leads to.
    QString destinationOf(std::size_t row) const
    {
        if (isOneSpan(row))
            return "the worst";
        const QWidget* view = evidencePanelOf(row);
        while (view && view->parentWidget() && !view->parentWidget()->isAncestorOf(this))
            view = view->parentWidget();
        return view && !view->accessibleName().isEmpty() ? view->accessibleName() : "below";
    }

    void follow(std::size_t row)
    {
        if (isOneSpan(row))
            return m_link.show(m_table.rows[row].evidence);
        Panel* panel = evidencePanelOf(row);
        if (!panel) {
            const QString topic = toQString(topicOf(row));
            const QString title = topic.left(1).toUpper() + topic.mid(1);
            panel = new TablePanel{session(), topicOf(row), title};
            m_details.addTab(panel, title);
        }
        session().select(m_table.rows[row].evidence);
        reveal(*panel);
    }

    QTabWidget& m_details;
    SpanLink m_link{session()};
    Table m_table;
    QLabel* m_text = makeParagraph({});
    bool m_isUnfolded = false;
};

} // namespace

Panel* makeFindingsPanel(SessionModel& session, QTabWidget& details)
{
    return new FindingsPanel{session, details};
}

} // namespace dwell
