#include "storage/export/TableFormats.h"

#include "core/base/Text.h"
#include "core/live/PeriodReport.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace dwell {
namespace {

// Empty for text and for what is unknown.
std::string rawNumber(const Cell& cell)
{
    if (const auto* flag = std::get_if<bool>(&cell))
        return *flag ? "true" : "false";
    if (const auto* integer = std::get_if<std::int64_t>(&cell))
        return fmt::to_string(*integer);
    if (const auto* index = std::get_if<std::uint64_t>(&cell))
        return fmt::to_string(*index);
    const auto* real = std::get_if<double>(&cell);
    return real != nullptr && std::isfinite(*real) ? fmt::format("{}", *real) : "";
}

std::string csvText(std::string_view raw)
{
    std::string field;
    appendCsvText(field, toValidUtf8(raw));
    return field;
}

std::string jsonObjects(const Table& table, std::string_view beforeEach)
{
    std::vector<std::string> keys;
    keys.reserve(table.columns.size());
    for (const Column& column : table.columns)
        keys.push_back((keys.empty() ? "" : ", ") + toJsonText(column.key) + ": ");

    std::string json;
    for (const Row& row : table.rows) {
        json.append(&row == table.rows.data() ? "" : ",").append(beforeEach).append("{");
        for (std::size_t column = 0; column < keys.size(); ++column) {
            const auto* text = std::get_if<std::string>(&row.cells[column]);
            const std::string value = text != nullptr ? toJsonText(*text) : rawNumber(row.cells[column]);
            json.append(keys[column]).append(value.empty() ? "null" : value);
        }
        json += '}';
    }
    return json;
}

std::string jsonRows(const Table& table, std::string_view beforeEach)
{
    return ('[' + jsonObjects(table, beforeEach)).append(beforeEach.substr(0, table.rows.empty() ? 0 : 1)) +
           ']';
}

std::size_t widthOf(const std::string& text)
{
    // ASCII and the signs after it, such as µ, take one column each.
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte <= 0xc2; }))
        return text.size() - std::size_t(std::ranges::count(text, '\xc2'));
    // fmt pads by display width, so what it adds tells how wide the text is.
    const std::size_t room = 2 * text.size();
    return room + text.size() - fmt::formatted_size("{:<{}}", text, room);
}

std::string alignedLines(const std::vector<std::vector<std::string>>& lines,
                         const std::vector<bool>& alignsRight)
{
    // One very long name should not push every other row off the screen.
    constexpr std::size_t WidestPadding = 60;
    std::vector<std::size_t> widths(alignsRight.size());
    for (const auto& line : lines) {
        for (std::size_t column = 0; column < line.size(); ++column)
            widths[column] = std::max(widths[column], std::min(widthOf(line[column]), WidestPadding));
    }
    std::string text;
    for (const auto& line : lines) {
        for (std::size_t column = 0; column < line.size(); ++column) {
            const std::size_t padding = widths[column] - std::min(widthOf(line[column]), widths[column]);
            const std::size_t before = alignsRight[column] ? padding : 0;
            text.append(before, ' ').append(line[column]).append(padding - before + 2, ' ');
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

} // namespace

std::string toText(const Table& table)
{
    std::vector<std::vector<std::string>> lines;
    std::vector<bool> alignsRight;
    if (table.rows.size() == 1 && std::ranges::none_of(table.columns, &Column::isKey)) {
        alignsRight = {false, true};
        for (std::size_t index = 0; index < table.columns.size(); ++index) {
            const Column& column = table.columns[index];
            lines.push_back({toPrintable(column.title), formatCell(table.rows[0].cells[index], column.unit)});
        }
    } else if (!table.rows.empty()) {
        lines.resize(table.rows.size() + 1);
        for (std::size_t index = 0; index < table.columns.size(); ++index) {
            const Column& column = table.columns[index];
            if (!column.isForPeople)
                continue;
            // Tables have columns for each kind of row, and one that no row uses is only clutter.
            if (std::ranges::all_of(table.rows,
                                    [index](const Row& row) { return row.cells[index] == Cell{}; }))
                continue;
            lines[0].push_back(toPrintable(column.title));
            bool hasNumbers = column.unit != Unit::None;
            for (std::size_t row = 0; row < table.rows.size(); ++row) {
                const Cell& cell = table.rows[row].cells[index];
                const auto indent = std::size_t(index == 0 ? table.rows[row].indent : 0);
                lines[row + 1].push_back(std::string(2 * indent, ' ') + formatCell(cell, column.unit));
                hasNumbers = hasNumbers || numberIn(cell);
            }
            alignsRight.push_back(hasNumbers);
        }
    }
    std::string text = alignedLines(lines, alignsRight);
    if (!text.empty() && !table.notes.empty())
        text += '\n';
    for (const std::string& note : table.notes)
        text += toPrintable(note) + '\n';
    return text;
}

void appendCsvText(std::string& csv, std::string_view text)
{
    const bool isFormula = text.substr(0, 1).find_first_of("=+-@\t\r") == 0;
    const bool needsQuotes = std::ranges::any_of(
        text, [](char letter) { return letter == ',' || letter == '"' || letter == '\r' || letter == '\n'; });
    if (needsQuotes)
        csv += '"';
    if (isFormula)
        csv += '\'';
    for (std::size_t quote = 0; needsQuotes && (quote = text.find('"')) != std::string_view::npos;
         text.remove_prefix(quote + 1))
        csv.append(text.substr(0, quote + 1)) += '"';
    csv += text;
    if (needsQuotes)
        csv += '"';
}

std::string toCsvRows(const Table& table)
{
    std::string csv;
    for (const Row& row : table.rows) {
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            const auto* text = std::get_if<std::string>(&row.cells[column]);
            csv.append(column > 0 ? "," : "")
                .append(text != nullptr ? csvText(*text) : rawNumber(row.cells[column]));
        }
        csv += "\r\n";
    }
    return csv;
}

std::string toCsv(const Table& table)
{
    std::string header;
    for (const Column& column : table.columns)
        header.append(&column == table.columns.data() ? "" : ",").append(csvText(column.key));
    return header + "\r\n" + toCsvRows(table);
}

std::string toJsonText(std::string_view text)
{
    const bool isPlain = std::ranges::all_of(text, [](unsigned char letter) {
        return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    });
    return isPlain ? std::string{'"'}.append(text) + '"' : nlohmann::json(toValidUtf8(text)).dump();
}

std::string toJsonTexts(const std::vector<std::string>& texts)
{
    std::string json = "[";
    for (const std::string& text : texts)
        json.append(&text == texts.data() ? "" : ", ").append(toJsonText(text));
    return json + ']';
}

std::string toJsonRows(const Table& table)
{
    return jsonObjects(table, "\n  ");
}

std::string toJson(const Table& table)
{
    return fmt::format("{{\"rows\": {}, \"notes\": {}}}\n", jsonRows(table, "\n  "),
                       toJsonTexts(table.notes));
}

std::string toJsonLine(const PeriodReport& report, const SessionInfo& session)
{
    const auto jsonOf = [](const PeriodFigures& figures) {
        return fmt::format(R"({{"metrics": {}, "buckets": {}, "requests": {}, "zones": {}, "notes": {}}})",
                           jsonRows(figures.metrics, ""), jsonRows(figures.buckets, ""),
                           jsonRows(figures.requests, ""), jsonRows(figures.zones, ""),
                           toJsonTexts(figures.notes));
    };
    std::map<ControlTarget::Scope, std::vector<std::string>> off;
    for (const TreeLine& line : report.tree) {
        if (line.depth == 2 && line.isOff)
            off[line.targets.front().scope].push_back(line.label);
    }
    return fmt::format(R"({{"timestamp": {:.3f}, "start_ns": {}, "duration_ns": {}, "last": {}, "on": {}, )"
                       R"("nodes_off": {}, "zones_off": {}, "period": {}, "cumulative": {}}})"
                       "\n",
                       double(session.wallClockStart + (report.range.end - session.range.begin)) / Second,
                       report.range.begin - session.range.begin, report.range.length(), report.isLast,
                       !report.controls.isOff({}), toJsonTexts(off[ControlTarget::Node]),
                       toJsonTexts(off[ControlTarget::Zone]), jsonOf(report.period),
                       jsonOf(report.cumulative));
}

} // namespace dwell
