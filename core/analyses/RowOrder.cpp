#include "core/analyses/RowOrder.h"

#include "core/base/Error.h"
#include "core/base/Lists.h"

namespace dwell {

std::vector<std::size_t> orderOfRows(const Table& table, std::size_t column, SortOrder order)
{
    // Each kind is sorted apart, since cells are slow to reach and to compare.
    std::vector<std::pair<long double, std::size_t>> numbers;
    std::vector<std::pair<std::string_view, std::size_t>> texts;
    std::vector<std::size_t> unknown;
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
        const auto add = [&]<typename Kind>(const Kind& value) {
            if constexpr (std::is_same_v<Kind, std::string>)
                texts.emplace_back(value, row);
            else if constexpr (std::is_arithmetic_v<Kind>)
                numbers.emplace_back(value, row);
            else
                unknown.push_back(row);
        };
        std::visit(add, table.rows[row].cells[column]);
    }
    std::vector<std::size_t> rows;
    const auto addSorted = [&](auto& keys) {
        std::ranges::stable_sort(keys, [order](const auto& left, const auto& right) {
            return order == SortOrder::Ascending ? left.first < right.first : right.first < left.first;
        });
        for (const auto& [key, row] : keys)
            rows.push_back(row);
    };
    order == SortOrder::Ascending ? addSorted(numbers) : addSorted(texts);
    order == SortOrder::Ascending ? addSorted(texts) : addSorted(numbers);
    rows.insert(rows.end(), unknown.begin(), unknown.end());
    return rows;
}

void sortRows(Table& table, std::string_view key)
{
    std::vector<std::string> keys;
    std::ranges::transform(table.columns, std::back_inserter(keys), &Column::key);
    const auto column = std::size_t(std::ranges::find(keys, key) - keys.begin());
    if (column == keys.size())
        throw Error{"this table has no column '" + std::string{key} + "'",
                    "choose one of " + listOf(keys, keys.size())};
    const bool isText = std::ranges::any_of(table.rows, [column](const Row& row) {
        return std::holds_alternative<std::string>(row.cells[column]);
    });
    std::vector<Row> rows;
    for (const std::size_t row :
         orderOfRows(table, column, isText ? SortOrder::Ascending : SortOrder::Descending))
        rows.emplace_back(std::move(table.rows[row])).indent = 0;
    table.rows = std::move(rows);
}

void keepFirstRows(Table& table, std::size_t most)
{
    if (table.rows.size() <= most)
        return;
    table.notes.insert(table.notes.begin(), "These are the first " + formatCount(std::int64_t(most)) +
                                                " of " + countOf(std::ssize(table.rows), "row") + ".");
    table.rows.resize(most);
}

} // namespace dwell
