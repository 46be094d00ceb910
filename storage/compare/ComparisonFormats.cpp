#include "storage/compare/ComparisonFormats.h"

#include "core/base/Text.h"
#include "storage/export/TableFormats.h"
#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <filesystem>

namespace dwell {
namespace {

std::string escapedForMarkdown(std::string_view raw)
{
    std::string text;
    for (const char letter : toPrintable(raw)) {
        if (std::string_view{"\\`*_[]<>|&~#$@!"}.find(letter) != std::string_view::npos)
            text += '\\';
        text += letter;
    }
    return text;
}

std::string markdownTableOf(const Table& table)
{
    std::vector<std::string> lines(table.rows.size() + 2, "|");
    for (std::size_t place = 0; place < table.columns.size(); ++place) {
        const Column& column = table.columns[place];
        if (!column.isForPeople)
            continue;
        lines[0] += " " + escapedForMarkdown(column.title) + " |";
        lines[1] += column.unit == Unit::None ? "---|" : "--:|";
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            const Cell& cell = table.rows[row].cells[place];
            const auto* raw = std::get_if<std::string>(&cell);
            const std::string text =
                escapedForMarkdown(raw != nullptr ? *raw : formatCell(cell, column.unit));
            const bool isFlagged = column.key == "verdict" && (text == "worse" || text == "better");
            lines[row + 2] += fmt::format(" {0}{1}{0} |", isFlagged ? "**" : "", text);
        }
    }
    std::string markdown = "\n";
    for (const std::string& line : lines)
        markdown += line + '\n';
    return markdown;
}

} // namespace

std::string toText(const Comparison& comparison, Extent extent)
{
    const Headline headline = headlineOf(comparison);
    std::string text = fmt::format(
        "Base       {}\nCandidate  {}\n\n{}. {}\n", toPrintable(comparison.descriptions[BaseSide]),
        toPrintable(comparison.descriptions[CandidateSide]), headline.title, headline.detail);
    if (!comparison.circumstances.rows.empty())
        text += '\n' + toText(comparison.circumstances);
    for (const std::vector<Figure>& section : sectionsOf(comparison, extent))
        text += '\n' + headingOf(section) + '\n' + toText(readableTableOf(section));
    const std::vector<std::string> notes = notesOf(comparison);
    return notes.empty() ? text : text + '\n' + toText(Table{.notes = notes});
}

std::string toMarkdown(const Comparison& comparison, Extent extent)
{
    const Headline headline = headlineOf(comparison);
    std::string text = fmt::format("## {}\n\n{}\n\n", headline.title, headline.detail);
    for (const SideIndex side : {BaseSide, CandidateSide})
        text +=
            fmt::format("- {}: {}\n", SideTitles[side], escapedForMarkdown(comparison.descriptions[side]));
    if (!comparison.circumstances.rows.empty())
        text += markdownTableOf(comparison.circumstances);
    for (const std::vector<Figure>& section : sectionsOf(comparison, extent))
        text += "\n### " + headingOf(section) + '\n' + markdownTableOf(readableTableOf(section));
    for (const std::string& note : notesOf(comparison))
        text += '\n' + escapedForMarkdown(note) + '\n';
    return text;
}

void writeCsvFolder(const Sides& sides, const Comparison& comparison, const std::string& folder,
                    const std::stop_token& stop)
{
    makeFolder(folder);
    writeExport(folder + "/circumstances.csv", toCsv(comparison.circumstances));
    Table caveats{{{"table", "Table"}, {"note", "Note"}}};
    for (const std::string& note : notesOf(comparison))
        caveats.rows.push_back({{Cell{}, note}});
    for (const std::string& name : comparableAnalyses(*sides[BaseSide].runs.front().data)) {
        const DifferenceTable* known = comparison.find(name);
        const DifferenceTable table =
            known != nullptr ? *known : compareOne(sides, name, comparison.tolerancePercent, stop);
        writeExport(std::filesystem::path{folder} / (name + ".csv"), toCsv(rawTableOf(figuresOf(table))));
        for (const std::string& note : table.notes)
            caveats.rows.push_back({{name, note}});
    }
    writeExport(folder + "/caveats.csv", toCsv(caveats));
}

} // namespace dwell
