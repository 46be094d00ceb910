#include "app/gui/views/MetricTreePanel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/Scope.h"
#include "core/live/Periods.h"
#include "core/live/RunningTotals.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QToolButton>
#include <QTreeView>

#include <mutex>

namespace dwell {
namespace {

// The last columns are for CSV alone.
constexpr int HiddenColumns = 4;

struct Figure {
    Column column; // without a unit, it has its row's
    bool isCumulative;
    std::array<std::string_view, 2> sources; // a table has one of them at most
};

const std::vector<Figure>& figures()
{
    static const std::vector<Figure> all{
        {{"period_count", "Period\ncalls", Unit::Count}, false, {"count"}},
        {{"period_per_second", "\ncalls/s", Unit::Count}, false, {"per_second"}},
        {{"period_sum_per_second", "\nsum/s"}, false, {"sum_per_second"}},
        {{"period_mean", "\nmean"}, false, {"mean", "mean_ns"}},
        {{"period_max", "\nmax"}, false, {"max", "max_ns"}},
        {{"cumulative_count", "Total\ncalls", Unit::Count}, true, {"count"}},
        {{"cumulative_sum", "\nsum"}, true, {"sum", "total_ns"}},
        {{"cumulative_mean", "\nmean"}, true, {"mean", "mean_ns"}},
        {{"cumulative_p99", "\np99"}, true, {"p99_ns"}},
        {{"cumulative_max", "\nmax"}, true, {"max", "max_ns"}},
    };
    return all;
}

Cell cellOf(const Table& table, std::size_t row, std::span<const std::string_view> keys)
{
    const auto column = std::ranges::find_first_of(table.columns, keys, {}, &Column::key);
    return column == table.columns.end() ? Cell{} : table.cell(row, column->key);
}

std::string kindOf(const PeriodReport& report, const TreeLine& line)
{
    if (line.table == &PeriodFigures::requests || line.table == &PeriodFigures::zones)
        return line.table == &PeriodFigures::zones ? "zone" : "request";
    return line.table != nullptr ? std::get<std::string>((report.period.*line.table).cell(line.row, "type"))
                                 : "";
}

TimeRange periodOf(const Snapshot& data, const Selection& selection)
{
    if (selection.range)
        return metricRange(data, selection);
    Periods periods;
    periods.follow(data);
    if (periods.count() == 0)
        return {};
    // The remainder at the end of a recording may be too short to say much.
    const TimeRange last = periods[periods.count() - 1];
    const TimeRange before = periods[std::max<std::size_t>(periods.count(), 2) - 2];
    return periods.isOver() && last.length() < before.length() / 2 ? TimeRange{before.begin, last.end} : last;
}

} // namespace

// A live view adds each period to these, so its work does not grow with the recording.
struct MetricTreePanel::Totals {
    std::mutex mutex;
    Threads threads = Threads::Together;
    RunningTotals running;
    std::optional<PeriodReport> latest;
};

struct MetricTreePanel::Answer {
    Table table;
    std::vector<Unit> units;
    std::vector<TreeLine> lines;
    TimeRange period;
    Nanos origin = 0;
    Nanos periodLength = DefaultPeriod;
    QString scope;

    void add(const PeriodReport& report, const TreeLine& line, const Selection& selection)
    {
        const std::string kind = kindOf(report, line);
        Row row{{line.label, kind.empty() ? Cell{} : Cell{kind}}, {}, line.depth};
        bool hasFigures = line.table != nullptr;
        // Requests belong to no thread. The sums of the others are over all threads.
        if (hasFigures && !selection.threads.empty() && kind != "request") {
            const std::vector<ThreadId>& threads =
                (report.period.*line.table).rows[line.row].evidence.threads;
            if (!threads.empty() && !selection.includes(threads.front()))
                return;
            hasFigures = !threads.empty();
        }
        for (const Figure& figure : figures()) {
            const PeriodFigures& source = figure.isCumulative ? report.cumulative : report.period;
            row.cells.push_back(hasFigures ? cellOf(source.*line.table, line.row, figure.sources) : Cell{});
        }
        Cell& rate = row.cells[table.columnOf("period_per_second")];
        if (const auto calls = numberIn(row.cells[table.columnOf("period_count")]); calls && rate == Cell{})
            rate = *calls * Second / double(period.length());
        row.cells.push_back(line.isOff          ? Cell{"off"}
                            : line.sampling > 1 ? Cell{"1 in " + formatCount(line.sampling)}
                                                : Cell{});
        const auto [unit, unitName] = kind == "zone" || kind == "request"
                                          ? std::pair{Unit::Nanoseconds, Cell{"ns"}}
                                      : kind == "throughput" ? std::pair{Unit::Bytes, Cell{"bytes"}}
                                                             : std::pair{Unit::Count, Cell{}};
        row.cells.insert(row.cells.end(),
                         {std::int64_t{line.depth}, unitName, period.begin - origin, period.end - origin});
        table.rows.push_back(std::move(row));
        units.push_back(unit);
        lines.push_back(line);
    }
};

MetricTreePanel::MetricTreePanel(SessionModel& session)
    : Panel{session, "metrics", "Metrics"},
      m_view{new QTreeView},
      m_byThread{new QCheckBox{"By thread"}},
      m_totals{std::make_shared<Totals>()}
{
    setFocusOfSelection(
        [](const Selection& selection) { return Selection{selection.range, selection.threads}; });
    setStyleRole(*m_view, "plain");
    m_view->setModel(&m_model);
    m_view->setUniformRowHeights(true);
    m_view->setIndentation(14);
    m_view->header()->setResizeContentsPrecision(200);
    m_view->setAlternatingRowColors(true);
    m_view->setTextElideMode(Qt::ElideMiddle);
    m_view->header()->setStretchLastSection(false);
    m_view->header()->setSectionsMovable(false);
    setContent(m_view, new ExportMenu{*this, "Metrics", [this] { return m_model.table(); }});

    addControl(m_byThread);
    connect(m_byThread, &QCheckBox::toggled, this, &Panel::invalidate);
    for (const int by : {-1, 1}) {
        QToolButton* button = makeFlatButton({}, by < 0 ? "‹ Earlier" : "Later ›");
        button->setObjectName(by < 0 ? "earlier" : "later");
        button->setToolTip("Select the neighbouring period");
        addControl(button);
        connect(button, &QToolButton::clicked, this, [this, by] { turnPage(by); });
    }

    const auto pathOf = [this](const QModelIndex& index) { return m_model.pathOf(TreeModel::rowOf(index)); };
    connect(m_view, &QTreeView::collapsed, this,
            [=, this](const QModelIndex& index) { m_folded.insert(pathOf(index)); });
    connect(m_view, &QTreeView::expanded, this,
            [=, this](const QModelIndex& index) { m_folded.remove(pathOf(index)); });
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [=, this](const QModelIndex& index) {
                m_currentPath = index.isValid() ? pathOf(index) : m_currentPath;
                emit currentChanged();
            });
    connect(&m_model, &TreeModel::modelReset, this, [this] {
        const QSet<QString> folded = m_folded;
        m_view->expandAll();
        for (std::size_t row = 0; row < m_model.table().rows.size(); ++row) {
            const QString path = m_model.pathOf(row);
            if (folded.contains(path))
                m_view->collapse(m_model.indexOfRow(row));
            if (path == m_currentPath)
                m_view->selectionModel()->setCurrentIndex(
                    m_model.indexOfRow(row), QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
        }
        m_view->header()->resizeSections(QHeaderView::ResizeToContents);
        m_view->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        for (int hidden = 1; hidden <= HiddenColumns; ++hidden)
            m_view->hideColumn(m_model.columnCount() - hidden);
    });
}

const TreeLine* MetricTreePanel::currentLine() const
{
    const QModelIndex index = m_view->currentIndex();
    return m_lines.empty() ? nullptr : &m_lines[index.isValid() ? TreeModel::rowOf(index) : 0];
}

const TreeLine* MetricTreePanel::currentNode() const
{
    const TreeLine* line = currentLine();
    const TreeLine* end = m_lines.data() + m_lines.size();
    line = line != nullptr
               ? std::find_if(line, end, [](const TreeLine& each) { return each.table != nullptr; })
               : end;
    return line == end ? nullptr : line;
}

bool MetricTreePanel::hasBuckets(const TreeLine& line) const
{
    const Cell& type = m_model.table().cell(std::size_t(&line - m_lines.data()), "type");
    return type == Cell{"histogram"} || type == Cell{"throughput"};
}

void MetricTreePanel::turnPage(int by)
{
    const TimeRange all = session().snapshot()->range();
    const Nanos begin = by < 0 ? std::max(m_period.begin - m_periodLength, all.begin) : m_period.end;
    Selection selection = session().selection();
    selection.range = {begin, begin + m_periodLength};
    // Past the last complete period, it follows the recording again.
    if (selection.range->end > all.end)
        selection.range.reset();
    session().select(std::move(selection));
}

Panel::Work MetricTreePanel::work()
{
    return [this, totals = m_totals, byThread = m_byThread->isChecked()](
               const Snapshot& snapshot, const Selection& selection, std::stop_token stop) -> Presentation {
        Answer answer{.period = periodOf(snapshot, selection), .origin = snapshot.range().begin};
        answer.table.columns = {{"name", "\nName", Unit::None, true}, {"type", "\nType"}};
        for (const Figure& figure : figures())
            answer.table.columns.push_back(figure.column);
        answer.table.columns.insert(answer.table.columns.end(),
                                    {{"state", "\nState"},
                                     {"depth", "Depth"},
                                     {"unit", "Unit"},
                                     {"period_from_ns", "From", Unit::Nanoseconds},
                                     {"period_to_ns", "To", Unit::Nanoseconds}});
        answer.scope = toLine("period: " + describeScope(snapshot, {answer.period, selection.threads}));
        if (!answer.period.isEmpty()) {
            const std::lock_guard lock{totals->mutex};
            const Threads threads =
                byThread || !selection.threads.empty() ? Threads::Apart : Threads::Together;
            if (std::exchange(totals->threads, threads) != threads) {
                totals->running = RunningTotals{threads};
                totals->latest.reset();
            }
            if (!totals->latest || totals->latest->range != answer.period)
                totals->latest = totals->running.report(snapshot, answer.period, stop);
            for (const TreeLine& line : totals->latest->tree)
                answer.add(*totals->latest, line, selection);
            answer.table.notes = totals->latest->cumulative.notes;
            answer.periodLength = totals->latest->controls.period;
        }
        return [this, answer = std::move(answer)]() mutable { present(std::move(answer)); };
    };
}

void MetricTreePanel::present(Answer answer)
{
    if (answer.period.isEmpty())
        return showEmpty(session().selection().range
                             ? "Metrics are kept in steps of 100 ms, and none starts in this range."
                             : "Waiting for the first period to end…");
    setFootnote(toLines(answer.table.notes, ' '));
    setHeading({}, answer.scope);
    m_period = answer.period;
    m_periodLength = answer.periodLength;
    m_lines = std::move(answer.lines);
    m_model.setTable(std::move(answer.table), std::move(answer.units));
    // Columns only grow, so that live figures do not make them jump.
    for (int column = 1; column + HiddenColumns < m_model.columnCount(); ++column) {
        const int needed = static_cast<QAbstractItemView*>(m_view)->sizeHintForColumn(column) + 10;
        m_view->setColumnWidth(column, std::max(m_view->columnWidth(column), needed));
    }
    showContent();
    emit currentChanged();
}

} // namespace dwell
