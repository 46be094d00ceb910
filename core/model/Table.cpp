#include "core/model/Table.h"

#include "core/base/Text.h"

#include <stdexcept>

namespace dwell {

std::size_t Table::columnOf(std::string_view key) const
{
    const auto found = std::ranges::find(columns, key, &Column::key);
    if (found == columns.end())
        throw std::out_of_range{"no column " + std::string{key}};
    return std::size_t(found - columns.begin());
}

std::optional<double> numberIn(const Cell& cell)
{
    if (const auto* integer = std::get_if<std::int64_t>(&cell))
        return double(*integer);
    if (const auto* index = std::get_if<std::uint64_t>(&cell))
        return double(*index);
    if (const auto* real = std::get_if<double>(&cell))
        return *real;
    return std::nullopt;
}

std::string formatCell(const Cell& cell, Unit unit)
{
    if (const auto* text = std::get_if<std::string>(&cell))
        return toPrintable(*text);
    if (const auto* flag = std::get_if<bool>(&cell))
        return *flag ? "yes" : "no";
    if (const auto* id = std::get_if<std::int64_t>(&cell); id && unit == Unit::None)
        return std::to_string(*id);
    if (const auto* index = std::get_if<std::uint64_t>(&cell))
        return std::to_string(*index);
    const std::optional<double> number = numberIn(cell);
    return number ? formatQuantity(*number, unit) : "–";
}

} // namespace dwell
