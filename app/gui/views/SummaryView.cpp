#include "app/gui/base/Strings.h"
#include "app/gui/views/PlotPanel.h"
#include "app/gui/views/SpanLink.h"
#include "app/gui/views/TablePanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/probe/PointTables.h"
#include "core/model/Parts.h"

#include <QBoxLayout>
#include <QEvent>
#include <QTabWidget>

namespace dwell {
namespace {

class FindingsPanel : public AnalysisPanel {
public:
    FindingsPanel(SessionModel& session, QTabWidget& details)
        : AnalysisPanel{session, "findings", "Findings"}, m_details{details}
    {
        m_text->setTextFormat(Qt::RichText);
        m_text->setTextInteractionFlags(Qt::TextBrowserInteraction);
        m_text->setAlignment(Qt::AlignTop);
        m_text->setContextMenuPolicy(Qt::NoContextMenu);
        setContent(m_text);
        connect(m_text, &QLabel::linkActivated, this, [this](const QString& row) { follow(row.toUInt()); });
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

    void writeText()
    {
        const Theme theme = Theme::of(palette());
        const QString line = "<tr><td style='color:" + theme.mutedText.name() +
                             "'>%1&nbsp;</td><td style='color:%2'>%3</td></tr>";
        QString lines;
        for (std::size_t row = 0; row < m_table.rows.size(); ++row) {
            QString sentence = toRichText(toQString(formatCell(m_table.cell(row, "finding"), Unit::None)));
            if (const QString topic = topicOf(row); topic != "summary") {
                sentence +=
                    QString{" <a href='%1' style='text-decoration:none; color:%2'>See&nbsp;%3&nbsp;›</a>"}
                        .arg(QString::number(row), theme.accent.name(),
                             isOneSpan(row) ? "the&nbsp;worst" : topic.toHtmlEscaped());
            }
            lines += line.arg("•", theme.text.name(), sentence);
        }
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

    QString topicOf(std::size_t row) const
    {
        return toQString(std::get<std::string>(m_table.cell(row, "topic")));
    }

    bool isOneSpan(std::size_t row) const { return topicOf(row) == "causes"; }

    void follow(std::size_t row)
    {
        if (isOneSpan(row))
            return m_link.show(m_table.rows[row].evidence);
        const QString topic = topicOf(row);
        session().select(m_table.rows[row].evidence);
        for (QWidget* outer = parentWidget(); outer; outer = outer->parentWidget()) {
            if (auto* panel = outer->findChild<Panel*>(topic))
                return reveal(*panel);
        }
        // No view has a place for this table, so it joins the details.
        const QString title = topic.left(1).toUpper() + topic.mid(1);
        auto* panel = new TablePanel{session(), topic.toStdString(), title};
        m_details.addTab(panel, title);
        reveal(*panel);
    }

    QTabWidget& m_details;
    SpanLink m_link{session()};
    Table m_table;
    QLabel* m_text = makeParagraph({});
};

class FiguresPanel : public AnalysisPanel {
public:
    explicit FiguresPanel(SessionModel& session) : AnalysisPanel{session, "summary", "Key figures"}
    {
        auto* content = new QWidget;
        auto* grid = new QGridLayout{content};
        grid->setContentsMargins({});
        grid->setHorizontalSpacing(16);
        grid->setVerticalSpacing(0);
        constexpr int PerLine = 3;
        for (int index = 0; index < int(Figures.size()); ++index) {
            m_values[index] = makeLabel({}, "title");
            m_values[index]->setObjectName(Figures[index].first);
            const int line = index / PerLine * 3;
            grid->addWidget(m_values[index], line, index % PerLine);
            grid->addWidget(makeLabel(Figures[index].second, "muted"), line + 1, index % PerLine);
            grid->setRowMinimumHeight(line + 2, 10);
        }
        grid->setRowStretch(grid->rowCount(), 1);
        setContent(content);
    }

private:
    static constexpr auto Figures = std::to_array<std::pair<const char*, const char*>>({
        {"duration_ns", "Duration"},
        {"avg_cpu_percent", "Average CPU"},
        {"cores", "Cores"},
        {"cpu_ns", "CPU time"},
        {"peak_cpu_percent", "Peak CPU"},
        {"exit_code", "Exit code"},
    });

    Table shownTable() const override { return m_table; }

    void present(Table table) override
    {
        m_table = std::move(table);
        for (QLabel* label : m_values) {
            const std::size_t column = m_table.columnOf(label->objectName().toStdString());
            label->setText(
                toQString(formatCell(m_table.rows.front().cells[column], m_table.columns[column].unit)));
            label->setToolTip(toQString(m_table.columns[column].title));
        }
        showContent();
    }

    Table m_table;
    std::array<QLabel*, Figures.size()> m_values{};
};

QTabWidget* makeDetails(SessionModel& session)
{
    auto* tabs = new QTabWidget;
    setStyleRole(*tabs, "inner");
    tabs->setMinimumHeight(170);
    const auto add = [&](std::string_view analysis, const QString& title) {
        auto* panel = new TablePanel{session, analysis, title};
        tabs->addTab(panel, title);
        return panel;
    };
    if (isMerged(session.snapshot()->info())) {
        add("imbalance", "Imbalance");
        add("ranks", "Ranks");
    }
    add("processes", "Processes")->setFocusOfSelection([](const Selection& selection) {
        return Selection{selection.range, selection.threads};
    });
    add("cpus", "CPUs")->setFocusOfSelection([](const Selection& selection) {
        return Selection{selection.range};
    });
    add("plots", "Plots");
    TablePanel* messages = add("messages", "Messages");
    messages->setAnalysis(firstMessagesTable);
    messages->setRowAction([&session](const Row& row) { session.showRange(*row.evidence.range); });
    const auto wholeRecording = [](const Selection&) { return Selection{}; };
    add("facts", "Machine")->setFocusOfSelection(wholeRecording);
    add("sources", "Sources")->setFocusOfSelection(wholeRecording);
    return tabs;
}

} // namespace

QWidget* makeSummaryView(SessionModel& session)
{
    auto* cpu = new PlotPanel{session, "cpu", "CPU over time", cpuPlot};
    cpu->selectRangeByDragging();
    cpu->setMinimumHeight(180);
    auto* figures = new FiguresPanel{session};
    figures->setMinimumWidth(340);

    QTabWidget* details = makeDetails(session);
    QBoxLayout* top = makeRow();
    top->addWidget(new FindingsPanel{session, *details}, 1);
    top->addWidget(figures);

    auto* content = new QWidget;
    QBoxLayout* column = makeColumn(content, 0);
    column->setContentsMargins(8, 8, 8, 8);
    column->addLayout(top);
    column->addSpacing(8);

    for (QWidget* part : std::array<QWidget*, 2>{cpu, details}) {
        part->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
        column->addWidget(part, 1);
    }
    return makeScrolling(content);
}

} // namespace dwell
