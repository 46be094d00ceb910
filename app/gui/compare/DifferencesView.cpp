#include "app/gui/compare/DifferencesView.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/RunDots.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/views/FittedTableView.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLineEdit>
#include <QSplitter>
#include <QToolButton>

namespace dwell {
namespace {

// It shows the readable table, and sorts by the numbers behind that.
class FigureModel : public TableModel {
public:
    void setFigures(std::vector<Figure> figures)
    {
        m_words = readableTableOf(figures);
        m_figures = std::move(figures);
        Table numbers = m_words;
        const std::size_t first = numbers.columnOf("base");
        for (std::size_t row = 0; row < m_figures.size(); ++row) {
            const auto& [base, candidate, change, interval, chance] = m_figures[row].difference().estimate;
            std::ranges::copy(std::array{toCell(base), toCell(candidate), toCell(m_figures[row].amount()),
                                         toCell(change), interval ? Cell{interval->low} : Cell{}},
                              numbers.rows[row].cells.begin() + std::ptrdiff_t(first));
        }
        setTable(std::move(numbers));
    }

    const Figure& figureAt(int row) const { return m_figures[placeOf(row)]; }
    std::vector<Figure> sortedFigures() const
    {
        std::vector<Figure> figures;
        figures.reserve(m_figures.size());
        for (int row = 0; row < rowCount(); ++row)
            figures.push_back(figureAt(row));
        return figures;
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        // While rows come and go, the model has more or fewer than there are figures.
        if (!index.isValid() || placeOf(index.row()) >= m_figures.size())
            return {};
        const Figure& figure = figureAt(index.row());
        const std::string& key = m_words.columns[index.column()].key;
        const Verdict verdict = figure.difference().verdict;
        if (role == Qt::DisplayRole)
            return toQString(
                formatCell(m_words.rows[placeOf(index.row())].cells[index.column()], Unit::None));
        if (role == Qt::ToolTipRole && key == "name")
            return toRichText(toLine(figure.row->name).left(700));
        if (role == Qt::ToolTipRole && key == "verdict")
            return figure.explanation().empty() ? QVariant{} : toRichText(toQString(figure.explanation()));
        if (role == Qt::ForegroundRole && (key == "verdict" || key == "change")) {
            const Theme theme = Theme::of(QGuiApplication::palette());
            return key == "verdict" && figure.remark() == "cannot tell" ? theme.mutedText
                                                                        : colorOf(verdict, theme);
        }
        return TableModel::data(index, role);
    }

private:
    std::size_t placeOf(int row) const { return std::size_t(&rowAt(row) - table().rows.data()); }

    std::vector<Figure> m_figures;
    Table m_words;
};

QBoxLayout* addHeader(QBoxLayout& column, std::initializer_list<QWidget*> widgets, ExportMenu* exports)
{
    QToolButton* button = makeFlatButton(icon("export", &Theme::mutedText), "Export");
    button->setToolButtonStyle(Qt::ToolButtonIconOnly);
    button->setToolTip("Export");
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(exports);
    QBoxLayout* header = makeRow();
    for (QWidget* widget : widgets)
        header->addWidget(widget);
    header->addStretch();
    header->addWidget(button);
    column.addLayout(header);
    return header;
}

class DifferencesView : public QWidget {
public:
    explicit DifferencesView(CompareModel& model);

private:
    QFrame* makeTableCard();
    QFrame* makeDotsCard();
    void takeResult();
    void chooseTable();
    void showTable(std::shared_ptr<const Comparison> source);
    void showFigures();
    void showDots();

    CompareModel& m_model;
    std::shared_ptr<const Comparison> m_source; // what the figures point into
    FigureModel m_figures;
    Job<Comparison> m_breakdown;
    QString m_chosenTitle; // of the figure whose runs show

    QComboBox* m_tables = makeDropDown("Table");
    QComboBox* m_measures = makeDropDown("Figure");
    QLineEdit* m_filter = makeField("difference-search", "Find a name");
    FittedTableView* m_view = new FittedTableView{m_figures};
    Notice* m_notice = new Notice;
    Footnote* m_footnote = new Footnote;
    QLabel* m_dotsTitle = new ElidedLabel{"heading"};
    QLabel* m_explanation = makeParagraph({}, "muted");
    RunDotsWidget* m_dots = new RunDotsWidget;
};

DifferencesView::DifferencesView(CompareModel& model) : m_model{model}
{
    makeColumn(this)->addWidget(split(Qt::Horizontal, makeTableCard(), makeDotsCard(), 71));
    connect(&model, &CompareModel::compared, this, [this] { takeResult(); });
    connect(m_tables, &QComboBox::activated, this, [this] { chooseTable(); });
    connect(m_measures, &QComboBox::activated, this, [this] { showFigures(); });
    connect(m_filter, &QLineEdit::textChanged, this, [this] { showFigures(); });
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this] { showDots(); });
    connect(m_view->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, [this] { showDots(); });
    connect(&m_breakdown, &JobBase::failed, this,
            [this](const QString& message) { m_notice->setText(toSentence(message)); });
}

QFrame* DifferencesView::makeTableCard()
{
    auto* card = new QFrame;
    card->setObjectName("differences");
    m_tables->setObjectName("difference-table");
    m_measures->setObjectName("difference-measure");
    for (QComboBox* box : {m_tables, m_measures}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        box->setMaxVisibleItems(24);
    }
    m_view->setAccessibleName("Differences");
    m_filter->setClearButtonEnabled(true);
    m_filter->setMaximumWidth(190);
    QBoxLayout* column = makeCard(*card);
    addHeader(*column, {m_tables, m_measures, m_filter},
              new ExportMenu{*card, "Differences", [this] { return rawTableOf(m_figures.sortedFigures()); }});
    column->addWidget(m_view, 1);
    column->addWidget(m_notice, 1);
    column->addWidget(m_footnote);
    m_notice->hide();
    return card;
}

QFrame* DifferencesView::makeDotsCard()
{
    auto* card = new QFrame;
    QBoxLayout* column = makeCard(*card);
    auto* exports =
        new ExportMenu{*m_dots, "Runs", [this] { return std::make_unique<RunDots>(*m_dots->dots()); }};
    m_dotsTitle->setObjectName("runs-title");
    m_dotsTitle->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    addHeader(*column, {m_dotsTitle}, exports)->setStretch(0, 1);
    column->addWidget(m_dots, 100);
    column->addWidget(m_explanation);
    column->addStretch(1);
    return card;
}

void DifferencesView::takeResult()
{
    const Compared& result = *m_model.result();
    const QVariant chosen = m_tables->currentData();
    m_tables->clear();
    m_tables->addItem("Largest changes", QString{});
    const auto add = [this](const std::string& name) {
        m_tables->addItem(toQString(titleOfAnalysis(name)), toQString(name));
    };
    for (const DifferenceTable& table : result.comparison.tables)
        add(table.analysis);
    m_tables->insertSeparator(m_tables->count());
    for (const std::string& name : comparableAnalyses(*result.sides[BaseSide].runs.front().data)) {
        if (isOnRequest(name))
            add(name);
    }
    m_tables->setCurrentIndex(chosen.isValid() ? std::max(m_tables->findData(chosen), 0) : 0);
    chooseTable();
}

void DifferencesView::chooseTable()
{
    m_breakdown.cancel();
    const ComparedPtr result = m_model.result();
    const std::string name = m_tables->currentData().toString().toStdString();
    if (!result)
        return;
    if (!isOnRequest(name))
        return showTable({result, &result->comparison});
    showTable({});
    m_breakdown.restart(
        [result, name](std::stop_token stop) {
            const double tolerance = result->comparison.tolerancePercent;
            return Comparison{.tolerancePercent = tolerance,
                              .tables = {compareOne(result->sides, name, tolerance, stop)}};
        },
        [this](Comparison comparison) {
            showTable(std::make_shared<const Comparison>(std::move(comparison)));
        });
}

void DifferencesView::showTable(std::shared_ptr<const Comparison> source)
{
    const auto old = std::exchange(m_source, std::move(source));
    const DifferenceTable* table =
        m_source ? m_source->find(m_tables->currentData().toString().toStdString()) : nullptr;
    m_measures->setVisible(table && !table->subject.empty() && !table->rows.empty());
    if (!m_measures->isHidden()) {
        const QString chosen =
            m_measures->property("table") == m_tables->currentData() ? m_measures->currentText() : "";
        m_measures->setProperty("table", m_tables->currentData());
        m_measures->clear();
        for (const Measure& measure : table->measures)
            m_measures->addItem(toQString(measure.column.title));
        m_measures->addItem("Every figure");
        m_measures->setCurrentIndex(m_measures->findText(chosen) < 0 ? int(table->lead)
                                                                     : m_measures->findText(chosen));
    }
    showFigures();
}

void DifferencesView::showFigures()
{
    const DifferenceTable* table =
        m_source ? m_source->find(m_tables->currentData().toString().toStdString()) : nullptr;
    const bool isOneMeasure = !m_measures->isHidden() && m_measures->currentIndex() + 1 < m_measures->count();
    std::vector<Figure> figures;
    if (table)
        figures = figuresOf(*table, isOneMeasure ? std::optional{std::size_t(m_measures->currentIndex())}
                                                 : std::nullopt);
    else if (m_source)
        figures = highlightsOf(*m_source);
    const bool hadAny = !figures.empty();
    if (const QString text = m_filter->text().trimmed(); !text.isEmpty())
        std::erase_if(figures, [&](const Figure& figure) {
            return !toQString(figure.row->name).contains(text, Qt::CaseInsensitive);
        });

    const QString chosen = m_chosenTitle;
    m_view->selectionModel()->clear();
    m_figures.setFigures(std::move(figures));
    for (int index = 0; const Column& column : m_figures.table().columns)
        m_view->setColumnHidden(index++, !column.isForPeople || (column.key == "metric" && isOneMeasure));
    int current = 0;
    for (int row = std::min(m_figures.rowCount(), 1000) - 1; row > 0; --row)
        current = toLine(m_figures.figureAt(row).title()) == chosen ? row : current;

    const std::vector<std::string> notes = !m_source ? std::vector<std::string>{}
                                           : table   ? table->notes
                                                     : notesOf(*m_source);
    const bool isEmpty = m_figures.rowCount() == 0;
    m_notice->setText(!m_source ? "Comparing…" : hadAny ? "No name holds that text." : toLines(notes, '\n'));
    m_notice->setVisible(isEmpty);
    m_view->setVisible(!isEmpty);
    m_footnote->setText(isEmpty ? QString{} : toLines(notes, ' '));
    m_view->fitColumns();
    m_view->selectionModel()->setCurrentIndex(
        m_figures.index(current, int(m_figures.table().columnOf("base"))),
        QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    showDots();
}

void DifferencesView::showDots()
{
    const QModelIndex current = m_view->currentIndex();
    const Figure* figure = current.isValid() ? &m_figures.figureAt(current.row()) : nullptr;
    m_dots->setDots(figure ? std::optional{RunDots{*figure, m_source->tolerancePercent}} : std::nullopt);
    m_dots->findChild<ExportMenu*>()->setEnabled(figure);
    m_dots->setVisible(figure);
    m_dotsTitle->setText(figure ? toLine(figure->title()) : "Runs");
    m_explanation->setText(figure ? toQString(figure->explanation()) : QString{});
    if (figure)
        m_chosenTitle = m_dotsTitle->text();
}

} // namespace

QWidget* makeDifferencesView(CompareModel& model)
{
    return new DifferencesView{model};
}

} // namespace dwell
