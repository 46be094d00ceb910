#include "core/compare/Differences.h"

#include "core/base/Parallel.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <unordered_map>

namespace dwell {
namespace {

// One figure of one run, made of all its rows with the same name.
struct MergedFigure {
    double value = 0;
    int count = 0;

    void add(double more, Merging merging)
    {
        const bool isFirst = count++ == 0;
        switch (isFirst ? Merging::Sum : merging) {
        case Merging::Sum: value += more; break;
        case Merging::Mean: value += (more - value) / count; break;
        case Merging::Least: value = std::min(value, more); break;
        case Merging::Most: value = std::max(value, more); break;
        }
    }
};

struct JoinedRow {
    std::string name;
    std::vector<Cell> keys;
    // By run, and then by measure. A run that lacks the row has none.
    BySide<std::vector<std::vector<MergedFigure>>> runs;
};

class Joiner {
public:
    Joiner(const BySide<std::vector<RunTable>>& runs, std::span<const Measure> measures);

    std::vector<DifferenceRow> rows() const;

private:
    std::string wordOf(const Column& column, const Cell& cell, const RunTable& run) const;
    JoinedRow& rowFor(const Row& row, const RunTable& run);
    std::vector<double> valuesOf(const JoinedRow& row, SideIndex side, std::size_t measure) const;
    Difference differenceOf(const JoinedRow& row, std::size_t measure) const;

    const BySide<std::vector<RunTable>>& m_runs;
    std::span<const Measure> m_measures;
    std::vector<std::size_t> m_naming;
    std::string m_programs; // "old → new", if their names differ
    bool m_isTainted = false;
    std::unordered_map<std::string, std::size_t> m_places;
    std::vector<JoinedRow> m_rows;
};

bool lacksMuch(const RunTable& run)
{
    const auto sumOf = [&](std::size_t place) {
        double sum = 0;
        for (const Row& row : run.table.rows)
            sum += numberIn(row.cells[place]).value_or(0);
        return sum;
    };
    const std::vector<Column>& columns = run.table.columns;
    const bool hasSpans = std::ranges::count(columns, "p50_ns", &Column::key) > 0;
    for (std::size_t place = 0; place < columns.size(); ++place) {
        const std::string& key = columns[place].key;
        const std::int64_t lost = key == "count" && hasSpans                  ? run.lostProbeEvents
                                  : key == "self_samples" || key == "samples" ? run.lostSamples
                                                                              : 0;
        if (lost > 0 && double(lost) > sumOf(place) / 100)
            return true;
    }
    return !run.hasFairTotals;
}

double coarsestStepOf(Unit unit)
{
    // Many traces count in microseconds, and memory comes in pages.
    return unit == Unit::Nanoseconds ? Microsecond : unit == Unit::Bytes ? 4096 : unit == Unit::Count ? 1 : 0;
}

Joiner::Joiner(const BySide<std::vector<RunTable>>& runs, std::span<const Measure> measures)
    : m_runs{runs}, m_measures{measures}, m_naming{namingColumnsOf(runs[BaseSide].front().table)}
{
    const std::string& before = runs[BaseSide].front().program;
    const std::string& after = runs[CandidateSide].front().program;
    if (before != after && !before.empty() && !after.empty())
        m_programs = before + " → " + after;
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        for (std::size_t index = 0; const RunTable& run : runs[side]) {
            m_isTainted = m_isTainted || lacksMuch(run);
            for (const Row& row : run.table.rows) {
                std::vector<MergedFigure>& figures = rowFor(row, run).runs[side][index];
                figures.resize(measures.size());
                for (std::size_t measure = 0; measure < measures.size(); ++measure) {
                    const std::optional<double> value = numberIn(row.cells[measures[measure].place]);
                    if (value && std::isfinite(*value))
                        figures[measure].add(*value, measures[measure].merging);
                }
            }
            ++index;
        }
    }
}

std::string Joiner::wordOf(const Column& column, const Cell& cell, const RunTable& run) const
{
    const auto* text = std::get_if<std::string>(&cell);
    if (text == nullptr) {
        const auto* real = std::get_if<double>(&cell);
        return cell == Cell{}    ? ""
               : real != nullptr ? fmt::format("{}", *real)
                                 : formatCell(cell, Unit::None);
    }
    // An address differs from run to run.
    if (column.key == "lock" && text->starts_with("0x"))
        return "(unnamed)";
    const bool mayBeProgram =
        column.title == "Thread" || column.title == "Process" || column.title == "Module";
    return !m_programs.empty() && mayBeProgram && isNamedAfter(*text, run.program) ? m_programs : *text;
}

JoinedRow& Joiner::rowFor(const Row& row, const RunTable& run)
{
    std::string key;
    std::string name;
    for (const std::size_t place : m_naming) {
        const Column& column = run.table.columns[place];
        const std::string word = wordOf(column, row.cells[place], run);
        key.append(word).push_back('\0');
        if (word.empty() || column.key == "type")
            continue;
        if (column.key == "index")
            name += word == "0" ? "" : "[" + word + "]";
        else
            name += (name.empty() ? "" : "/") + word;
    }
    const auto [entry, isNew] = m_places.try_emplace(std::move(key), m_rows.size());
    if (isNew) {
        JoinedRow& joined = m_rows.emplace_back();
        for (const std::size_t place : m_naming)
            joined.keys.push_back(row.cells[place]);
        joined.name = name.empty() && !m_naming.empty() ? "(unnamed)" : std::move(name);
        for (const SideIndex side : {BaseSide, CandidateSide})
            joined.runs[side].resize(m_runs[side].size());
    }
    return m_rows[entry->second];
}

std::vector<double> Joiner::valuesOf(const JoinedRow& row, SideIndex side, std::size_t measure) const
{
    std::vector<double> values;
    values.reserve(m_runs[side].size());
    bool isEverKnown = false;
    for (std::size_t run = 0; run < m_runs[side].size(); ++run) {
        const std::vector<MergedFigure>& figures = row.runs[side][run];
        if (!figures.empty() && figures[measure].count > 0) {
            values.push_back(figures[measure].value);
            isEverKnown = true;
        } else if (figures.empty() && !m_runs[side][run].table.rows.empty() &&
                   (m_measures[measure].merging == Merging::Sum || m_measures[measure].samplesPlace)) {
            // The run was watched, and had none of it.
            values.push_back(0);
        }
    }
    if (!isEverKnown)
        values.clear();
    return values;
}

Difference Joiner::differenceOf(const JoinedRow& row, std::size_t measure) const
{
    const auto sumOf = [&](std::size_t which) {
        double sum = 0;
        for (const auto& side : row.runs) {
            for (const std::vector<MergedFigure>& figures : side)
                sum += figures.empty() ? 0 : figures[which].value;
        }
        return sum;
    };
    const Measure& own = m_measures[measure];
    Precision precision{coarsestStepOf(own.column.unit)};
    const auto samples = std::ranges::find(m_measures, own.samplesPlace, &Measure::place);
    if (samples != m_measures.end())
        precision.sampleWorth =
            sumOf(measure) / std::max(sumOf(std::size_t(samples - m_measures.begin())), 1.0);

    Difference difference{{valuesOf(row, BaseSide, measure), valuesOf(row, CandidateSide, measure)}};
    difference.estimate =
        estimateChange(difference.values[BaseSide], difference.values[CandidateSide], precision);
    // Without logarithms the interval does not know that an amount can fall only to nothing.
    if (std::optional<Interval>& interval = difference.estimate.interval;
        interval && own.merging == Merging::Sum && difference.estimate.change >= -100)
        interval->low = std::max(interval->low, -100.0);
    difference.isTainted = m_isTainted && own.merging == Merging::Sum;
    return difference;
}

std::vector<DifferenceRow> Joiner::rows() const
{
    std::vector<DifferenceRow> rows(m_rows.size());
    parallelFor(rows.size(), [&](std::size_t index, std::size_t) {
        const JoinedRow& joined = m_rows[index];
        DifferenceRow& row = rows[index] = {joined.name, joined.keys};
        row.figures.reserve(m_measures.size());
        for (const SideIndex side : {BaseSide, CandidateSide}) {
            if (std::ranges::all_of(joined.runs[1 - side], &std::vector<MergedFigure>::empty))
                row.onlyIn = side;
        }
        for (std::size_t measure = 0; measure < m_measures.size(); ++measure)
            row.figures.push_back(differenceOf(joined, measure));
    });
    return rows;
}

// The end of the interval that is nearer to zero, as a share of the base.
double sureShareOf(const Estimate& estimate)
{
    return estimate.interval ? std::max({estimate.interval->low, -estimate.interval->high, 0.0}) / 100 : 0;
}

// On a busy machine the largest differences are mostly noise, so rows rank by what is left without it.
double sureAmountOf(const DifferenceTable& table, const DifferenceRow& row, bool hasRepeats)
{
    const Difference& lead = row.figures[table.lead];
    const auto& [base, candidate] = lead.values;
    if (!hasRepeats)
        return std::abs(lead.amount());
    if (!lead.estimate.change) {
        const std::vector<double>& own = lead.amount() < 0 ? base : candidate;
        return own.empty() ? 0 : std::max(std::ranges::min(own), 0.0);
    }
    const auto estimateOf = [&](std::string_view key) {
        const auto found =
            std::ranges::find(table.measures, key, [](const Measure& each) { return each.column.key; });
        return found == table.measures.end()
                   ? Estimate{}
                   : row.figures[std::size_t(found - table.measures.begin())].estimate;
    };
    // For a zone with little inside it the median tells the same, and is steadier.
    const bool isInnermost = lead.estimate.base > 0.9 * estimateOf("total_ns").base.value_or(0);
    return std::abs(*lead.estimate.base) *
           std::max(sureShareOf(lead.estimate), isInnermost ? sureShareOf(estimateOf("p50_ns")) : 0);
}

bool lacksRows(const std::vector<RunTable>& runs)
{
    return std::ranges::all_of(runs, [](const RunTable& run) { return run.table.rows.empty(); });
}

std::vector<std::string> notesOnJoin(const DifferenceTable& table, const BySide<std::vector<RunTable>>& runs)
{
    std::vector<std::string> notes;
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        const std::vector<std::string>& reasons = runs[side].front().table.notes;
        if (lacksRows(runs[side]))
            notes.push_back(fmt::format("The {} has nothing in the table '{}'.{}", SideWords[side],
                                        table.analysis, reasons.empty() ? "" : " " + reasons.front()));
    }
    if (!table.rows.empty() && std::ranges::any_of(table.rows.front().figures, &Difference::isTainted))
        notes.push_back(fmt::format("Totals get no verdict where {}.", WhyTainted));
    return notes;
}

} // namespace

DifferenceTable joinRuns(std::string_view analysis, const BySide<std::vector<RunTable>>& runs)
{
    BySide<std::vector<const Table*>> tables;
    for (const SideIndex side : {BaseSide, CandidateSide})
        std::ranges::transform(runs[side], std::back_inserter(tables[side]),
                               [](const RunTable& run) { return &run.table; });
    const Table& first = *tables[BaseSide].front();
    DifferenceTable table{.analysis = std::string{analysis}, .measures = measuresOf(analysis, tables)};
    for (const std::size_t place : namingColumnsOf(first)) {
        if (const Column& column = first.columns[place];
            column.isForPeople && column.key != "type" && column.key != "index")
            table.subject += (table.subject.empty() ? "" : "/") + column.title;
    }
    if (!table.measures.empty()) {
        table.lead = leadOf(table.measures);
        table.rows = Joiner{runs, table.measures}.rows();
        for (DifferenceRow& row : table.rows)
            row.sureAmount =
                sureAmountOf(table, row, runs[BaseSide].size() > 1 && runs[CandidateSide].size() > 1);
        std::ranges::stable_sort(table.rows, std::greater{}, [&](const DifferenceRow& row) {
            return std::pair{row.sureAmount, std::abs(row.figures[table.lead].amount())};
        });
    }
    table.notes = notesOnJoin(table, runs);
    return table;
}

} // namespace dwell
