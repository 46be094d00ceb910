#include "core/analyses/probe/DurationColumns.h"

#include <array>

namespace dwell {
namespace {

constexpr auto Statistics = std::to_array<std::pair<const char*, const char*>>({{"mean_ns", "Mean"},
                                                                                {"stddev_ns", "Deviation"},
                                                                                {"min_ns", "Min"},
                                                                                {"p50_ns", "p50"},
                                                                                {"p90_ns", "p90"},
                                                                                {"p99_ns", "p99"},
                                                                                {"p999_ns", "p99.9"},
                                                                                {"max_ns", "Max"}});

void addSpanCells(Row& row, const auto& spans, Nanos totalTime)
{
    row.cells.insert(row.cells.end(), {spans.count(), totalTime});
    if (spans.count() == 0) {
        row.cells.resize(row.cells.size() + Statistics.size());
        return;
    }
    row.cells.insert(row.cells.end(),
                     {spans.mean(), spans.deviation(), spans.min(), spans.quantile(500), spans.quantile(900),
                      spans.quantile(990), spans.quantile(999), spans.max()});
}

} // namespace

void addDurationColumns(Table& table)
{
    table.columns.push_back({"count", "Count", Unit::Count});
    table.columns.push_back({"total_ns", "Total", Unit::Nanoseconds});
    for (const auto& [key, title] : Statistics)
        table.columns.push_back({key, title, Unit::Nanoseconds});
}

Column lateColumn()
{
    return {"late", "Late", Unit::Count};
}

std::vector<Column> requestColumns()
{
    Table table{{{"name", "Request", Unit::None, true},
                 {"step", "Step", Unit::None, true},
                 {"index", "Index", Unit::None, true}}};
    addDurationColumns(table);
    table.columns.push_back({"unmatched", "Unmatched", Unit::Count});
    return std::move(table.columns);
}

void addDurationCells(Row& row, const Distribution& spans, Nanos totalTime)
{
    addSpanCells(row, spans, totalTime);
}

void addDurationCells(Row& row, const GrowingDistribution& spans)
{
    addSpanCells(row, spans, spans.total());
}

} // namespace dwell
