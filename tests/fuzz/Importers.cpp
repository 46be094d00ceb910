#include "collectors/import/Formats.h"
#include "collectors/import/ImportContext.h"
#include "collectors/import/TraceInput.h"
#include "tests/fuzz/CheckedSession.h"
#include "tests/fuzz/Targets.h"

#include <sys/mman.h>

namespace dwell::fuzz {
namespace {

// Other formats are left to their own targets, and perf.data would start perf.
bool importAs(std::initializer_list<std::string_view> names, std::string_view bytes)
{
    const FileDescriptor file{::memfd_create("trace", MFD_CLOEXEC)};
    expect(::write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "the input can be written");
    TraceInput input{"/proc/self/fd/" + std::to_string(file.get()), {}};
    const std::string_view start = input.peek(TraceFormat::StartBytes).substr(0, TraceFormat::StartBytes);
    const auto format = std::ranges::find_if(
        traceFormats(), [&](const TraceFormat& each) { return !start.empty() && each.recognizes(start); });
    if (format == traceFormats().end() || std::ranges::find(names, format->name) == names.end())
        return false;
    CheckedSession session;
    ImportContext context{session};
    format->import(input, context);
    if (context.hasEvents())
        context.finish();
    return context.hasEvents();
}

} // namespace

bool readKernelText(std::string_view input)
{
    return importAs({"ftrace text", "systrace HTML", "atrace"}, input);
}

bool readTraceDat(std::string_view input)
{
    return importAs({"trace.dat"}, input);
}

bool readChrome(std::string_view input)
{
    return importAs({"Chrome JSON"}, input);
}

bool readPerfetto(std::string_view input)
{
    return importAs({"Perfetto"}, input);
}

bool readStacks(std::string_view input)
{
    return importAs({"perf script text", "folded stacks"}, input);
}

} // namespace dwell::fuzz
