#include "collectors/import/Formats.h"
#include "collectors/import/TraceInput.h"
#include "collectors/import/kernel/EventText.h"
#include "collectors/import/kernel/FtraceLine.h"
#include "collectors/import/kernel/FtraceText.h"

namespace dwell {
namespace {

using namespace eventtext;

constexpr double ReadingShare = 0.7;
constexpr std::string_view AtraceLine = "TRACE:";
constexpr std::string_view ScriptEnd = "</script>";

// Whether one of the first lines passes the test. Blank ones and comments do not count towards `mostLines`.
bool hasEarlyLine(std::string_view start, int mostLines, const auto& test)
{
    while (!start.empty() && mostLines > 0) {
        const std::string_view line = trimmed(start.substr(0, start.find('\n')));
        if (test(line))
            return true;
        mostLines -= line.empty() || line.starts_with('#') || line.ends_with(" is empty") ? 0 : 1;
        if (!takeUntil(start, "\n"))
            break;
    }
    return false;
}

bool startsZlibStream(std::string_view bytes)
{
    return bytes.size() >= 2 && bytes[0] == 'x' &&
           std::string_view{"\x01^\x9c\xda"}.find(bytes[1]) != std::string_view::npos;
}

// Reads to the end of the script, or of the string in it. Returns false if the input ends first.
bool readBlock(TraceInput& input, FtraceText& text)
{
    while (auto line = input.nextLine()) {
        const std::string_view content = trimmed(*line);
        for (const std::string_view end : {ScriptEnd, std::string_view{"\\n\";"}}) {
            if (content.ends_with(end)) {
                text.addLine(content.substr(0, content.size() - end.size()));
                return true;
            }
        }
        if (content == "\";")
            return true;
        if (!input.isLineUnterminated())
            text.addLine(*line);
    }
    return false;
}

} // namespace

bool isSystracePage(std::string_view start)
{
    return hasEarlyLine(start, 5, [](std::string_view line) {
        std::string lowered{line.substr(0, 16)};
        std::ranges::transform(lowered, lowered.begin(),
                               [](unsigned char letter) { return std::tolower(letter); });
        return lowered.starts_with("<!doctype html") || lowered.starts_with("<html");
    });
}

// The viewer's code mentions these openings too, but never at the start of a line.
void importSystracePage(TraceInput& input, ImportContext& context)
{
    KernelBuilder builder{context};
    FtraceText text{context, builder};
    input.beginStage(ReadingShare);
    while (!input.peek(1).empty()) {
        constexpr std::size_t LongestOpening = 200;
        std::string_view line = input.peek(LongestOpening).substr(0, LongestOpening);
        const std::size_t size = line.size();
        skipBlanks(line);
        const bool isScript = take(line, "<script class=\"trace-data\"") && takeUntil(line, ">");
        if (!isScript && !take(line, "var linuxPerfData = \"\\")) {
            input.skipPast("\n");
            continue;
        }
        input.skip(size - line.size());
        line = trimmed(input.peek(LongestOpening).substr(0, LongestOpening));
        bool isWhole = false;
        if (line.starts_with('{') || line.starts_with("[{")) {
            context.skip("blocks of JSON on another clock");
            isWhole = input.skipPast(ScriptEnd);
        } else {
            isWhole = readBlock(input, text);
        }
        if (!isWhole)
            context.markCut();
    }
    text.finish();
    input.beginStage(1);
    builder.finish(input);
}

// atrace's output is ftrace text behind a line "TRACE:", and may be compressed from there on.
bool isAtrace(std::string_view start)
{
    return hasEarlyLine(start, 10, [](std::string_view line) { return line == AtraceLine; });
}

bool isFtraceText(std::string_view start)
{
    return hasEarlyLine(start, 30, [](std::string_view line) {
        return line.starts_with("# tracer: ") || line == "PROCESS DUMP" || line.starts_with("cpus=") ||
               parseFtraceLine(line);
    });
}

void importFtraceText(TraceInput& input, ImportContext& context)
{
    KernelBuilder builder{context};
    FtraceText text{context, builder};
    input.beginStage(ReadingShare);
    for (std::int64_t position = 0; const auto line = input.nextLine(); position = input.position()) {
        if (input.isLineUnterminated()) {
            text.addUnterminatedLine(*line, input.isCut());
        } else if (*line != AtraceLine) {
            text.addLine(*line);
        } else if (startsZlibStream(input.peek(2))) {
            input.unpackRest(input.position() - position > std::ssize(AtraceLine) + 1);
        }
    }
    text.finish();
    input.beginStage(1);
    builder.finish(input);
}

} // namespace dwell
