#include "collectors/import/Import.h"

#include "collectors/import/Formats.h"
#include "collectors/import/ImportContext.h"
#include "collectors/import/TraceInput.h"
#include "core/base/Error.h"
#include "core/model/Frequencies.h"
#include "core/model/Imports.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <ranges>

namespace dwell {
namespace {

using namespace std::string_view_literals;

struct Unreadable {
    std::string_view magic;
    std::string_view what;
    std::string_view remedy;
};

constexpr std::string_view SqliteMagic = "SQLite format 3";
constexpr std::string_view ToUtf8 = "convert it first: iconv -f UTF-16 -t UTF-8 FILE | dwell import -";

constexpr Unreadable Unreadables[] = {
    {"PK\x03\x04", "a zip archive", "unzip it, and import the trace inside"},
    {"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "unpack it, and import the trace inside"},
    {"\xfd\x37zXZ", "compressed with xz", "unpack it first: xz -dc FILE | dwell import -"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first: zstd -dc FILE | dwell import -"},
    {"\x04\x22\x4d\x18", "compressed with lz4", "unpack it first: lz4 -dc FILE | dwell import -"},
    {"BZh", "compressed with bzip2", "unpack it first: bzip2 -dc FILE | dwell import -"},
    {"\xff\xfe", "text in UTF-16", ToUtf8},
    {"\xfe\xff", "text in UTF-16", ToUtf8},
};

bool hasAt(std::string_view bytes, std::size_t offset, std::string_view text)
{
    return bytes.size() > offset && bytes.substr(offset).starts_with(text);
}

const TraceFormat& recognize(TraceInput& input)
{
    const std::string_view start = input.peek(TraceFormat::StartBytes).substr(0, TraceFormat::StartBytes);
    if (start.starts_with(SqliteMagic) && hasAt(start, 68, "DWEL"))
        throw Error{input.name() + " is a Dwell session already",
                    "use it with 'dwell open' or 'dwell report'"};
    if (hasAt(start, 257, "ustar\0"sv) || hasAt(start, 257, "ustar  \0"sv))
        throw Error{input.name() + " is a tar archive", "unpack it, and import the trace inside"};
    for (const Unreadable& each : Unreadables) {
        if (start.starts_with(each.magic))
            throw Error{fmt::format("{} is {}", input.name(), each.what), std::string{each.remedy}};
    }
    for (const TraceFormat& format : traceFormats()) {
        if (!start.empty() && format.recognizes(start))
            return format;
    }
    if (input.isCut())
        throw Error{input.name() + " is gzipped, but damaged or cut short before any event", "copy it again"};
    if (start.empty())
        throw Error{input.name() + " is empty", "check that the tool which was to write it succeeded"};
    throw Error{input.name() + " is not a trace that Dwell can read",
                fmt::format("it reads {}",
                            fmt::join(traceFormats() | std::views::transform(&TraceFormat::name), ", "))};
}

} // namespace

ImportOutcome importTrace(const ImportPlan& plan, Sink& sink)
{
    ImportContext context{sink};
    SessionInfo& info = context.session().info();
    if (!plan.domains.empty())
        storeDomains(info, parseDomains(plan.domains));

    TraceInput input{plan.path, plan.stop, plan.onProgress};
    const TraceFormat& format = recognize(input);
    info.facts[TraceFact] =
        plan.path == "-" ? input.name() : std::filesystem::path{plan.path}.filename().string();
    info.facts[TraceFormatFact] = format.name;
    input.watchEvents(context.eventCount());
    format.import(input, context);

    if (input.isCut())
        context.markCut();
    if (!context.hasEvents()) {
        const std::string skipped = context.describeSkipped();
        throw Error{fmt::format("{} has no events that Dwell can read as {}{}", input.name(), format.name,
                                skipped.empty() ? "" : ", only " + skipped),
                    context.isCut() ? "it is cut short, so copy it again"
                                    : "check that tracing was on, with some events enabled"};
    }
    throwIfStopped(plan.stop);
    context.finish();
    return {std::string{format.name}, info.range.length(), context.threadCount(), context.isCut(),
            info.notes};
}

bool needsImport(const std::string& path)
{
    if (std::error_code error; !std::filesystem::is_regular_file(path, error))
        return false;
    std::ifstream file{path, std::ios::binary};
    std::string start(SqliteMagic.size(), '\0');
    return file && (!file.read(start.data(), std::ssize(start)) || start != SqliteMagic);
}

void checkTraceFormat(const std::string& path)
{
    TraceInput input{path, {}};
    recognize(input);
}

std::string sessionStemFor(const std::string& tracePath)
{
    std::filesystem::path name = std::filesystem::path{tracePath}.filename();
    if (name.extension() == ".gz")
        name = name.stem();
    const std::string stem = name.stem();
    return stem.empty() || stem.starts_with('-') || stem.starts_with('.') ? "trace" : stem;
}

} // namespace dwell
