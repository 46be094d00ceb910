#include "app/gui/report/Report.h"

#include "app/gui/base/Strings.h"
#include "core/base/Error.h"
#include "storage/session/StagedFile.h"

namespace dwell {

void writeReport(const Report& report, const std::string& path)
{
    const bool isPdf = toQString(path).endsWith(".pdf", Qt::CaseInsensitive);
    if (!isPdf && !toQString(path).endsWith(".html", Qt::CaseInsensitive))
        throw Error{"cannot tell the format of " + path, "end the name in .html or .pdf"};
    const QByteArray content = isPdf ? toPdf(report) : toHtml(report);
    writeExport(path, {content.constData(), std::size_t(content.size())});
}

ShownTable::ShownTable(const Table& table) : lines(table.rows.size() + 1), verdicts(lines.size())
{
    constexpr qsizetype LongestCell = 300;
    for (std::size_t place = 0; place < table.columns.size(); ++place) {
        const Column& column = table.columns[place];
        const auto isKnown = [place](const Row& row) { return row.cells[place] != Cell{}; };
        if (!column.isForPeople || std::ranges::none_of(table.rows, isKnown))
            continue;
        lines.front().append(toLine(column.title));
        alignsRight.push_back(column.unit != Unit::None);
        for (std::size_t line = 1; const Row& row : table.rows) {
            const Cell& cell = row.cells[place];
            const QString text = toQString(formatCell(cell, column.unit));
            if (column.key == "verdict")
                verdicts[line] = text == "worse"    ? Verdict::Worse
                                 : text == "better" ? Verdict::Better
                                                    : Verdict::Unknown;
            lines[line++].append(text.size() > LongestCell ? text.left(LongestCell) + "…" : text);
            alignsRight.back() = alignsRight.back() || numberIn(cell);
        }
    }
}

} // namespace dwell
