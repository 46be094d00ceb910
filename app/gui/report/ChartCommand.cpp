#include "app/gui/report/ChartCommand.h"

#include "app/gui/base/Strings.h"
#include "app/gui/charts/ChartFiles.h"
#include "app/gui/frequency/FrequencyPlots.h"
#include "app/gui/report/NamedCharts.h"
#include "core/analyses/Caveats.h"
#include "core/analyses/Scope.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "storage/session/SessionReader.h"

#include <QRegularExpression>

namespace dwell {
namespace {

struct ChartRequest {
    std::string chart;
    std::string output;
    SelectionRequest selection;
    std::optional<QSize> size;
    PlotOptions options;
};

QSize parsePictureSize(const std::string& text)
{
    const auto match = QRegularExpression{R"(^(\d+)[xX](\d+)$)"}.match(toQString(text));
    const QSize size{match.captured(1).toInt(), match.captured(2).toInt()};
    if (size != size.expandedTo({320, 240}).boundedTo({16'000, 16'000}))
        throw Error{"'" + text + "' is not a size from 320x240 to 16000x16000", "write it like 1600x900"};
    return size;
}

void readOption(ChartRequest& request, std::string_view argument)
{
    const std::string_view name = argument.substr(0, argument.find('='));
    const std::string value{argument.substr(std::min(name.size() + 1, argument.size()))};
    if (name == "--chart")
        request.chart = value;
    else if (name == "--output")
        request.output = value;
    else if (name == "--inverted")
        request.options.isInverted = true;
    else if (name == "--by-thread")
        request.options.isByThread = true;
    else if (name == "--in-full")
        request.options.isInFull = true;
    else if (name == "--waiting" || name == "--zones")
        request.options.role = name == "--zones" ? Role::Zones : Role::Waits;
    else if (name == "--idle" || name == "--locks")
        request.options.role = name == "--idle" ? Role::Idle : Role::LockWaits;
    else if (name == "--size")
        request.size = parsePictureSize(value);
    else if (name == "--linear")
        request.options.binning = Binning::Linear;
    else if (!readSelectionOption(request.selection, name, value) &&
             !readFrequencyOption(request.options, name, value))
        throw Error{"unknown option " + std::string{argument}, "see 'dwell chart --help'"};
}

} // namespace

bool readSelectionOption(SelectionRequest& selection, std::string_view name, const std::string& value)
{
    if (name == "--from" || name == "--to")
        (name == "--from" ? selection.from : selection.to) = parseDuration(value + "ns");
    else if (name == "--thread")
        selection.threads.push_back(value);
    else if (name == "--rank")
        selection.ranks.push_back(std::stoi(value));
    else if (name == "--zone")
        selection.zone = value;
    else if (name == "--tag")
        selection.tag = value;
    else if (name == "--function")
        selection.function = value;
    else if (name == "--deadline")
        selection.deadline = parseDeadline(value);
    else if (name == "--late" || name == "--on-time")
        selection.timeliness = name == "--late" ? Timeliness::Late : Timeliness::OnTime;
    else
        return false;
    return true;
}

void runChartCommand(std::span<const std::string_view> arguments)
{
    if (arguments.size() < 4 || arguments[arguments.size() - 2] != "--")
        throw Error{"a chart needs a name, an output and a session", "see 'dwell chart --help'"};
    ChartRequest request;
    for (const std::string_view argument : arguments.first(arguments.size() - 2))
        readOption(request, argument);

    const SnapshotPtr data = SessionReader{std::string{arguments.back()}}.snapshot();
    std::vector<std::string> notes;
    const Selection selection = resolveSelection(*data, request.selection, notes);
    exportChart(*makeChart(request.chart, data, selection, request.options), request.output, request.size);

    std::ranges::move(caveats(*data, selection, Basis::Everything), std::back_inserter(notes));
    for (const std::string& note : notes)
        printRemark(note);
}

} // namespace dwell
