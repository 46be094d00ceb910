#include "collectors/import/Formats.h"
#include "collectors/import/chrome/ChromeEvents.h"
#include "collectors/import/chrome/JsonStream.h"
#include "collectors/import/kernel/EventText.h"
#include "collectors/import/kernel/FtraceLine.h"
#include "collectors/import/kernel/FtraceText.h"
#include "collectors/import/tracks/Decimals.h"

namespace dwell {
namespace {

using namespace eventtext;

constexpr double ReadingShare = 0.7;

bool has(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

// From where the JSON begins, which may be below a title. Empty if it is not there.
std::string_view jsonIn(std::string_view start)
{
    constexpr int MostTitleLines = 4;
    for (int count = 0; count <= MostTitleLines; ++count) {
        skipBlanks(start);
        std::string_view inside = start;
        take(inside, "[");
        skipBlanks(inside);
        if (take(inside, "{") && trimmed(inside).starts_with('"'))
            return start;
        if (start.starts_with('<') || !takeUntil(start, "\n"))
            break;
    }
    return {};
}

// Objects that follow each other, as in a log with an event on each line.
bool isLooseEvents(std::string_view json)
{
    return json.starts_with('{') && has(json.substr(0, json.find('[')), "\"ph\"") &&
           !has(json, "\"traceEvents\"");
}

class Reader {
public:
    Reader(TraceInput& input, ImportContext& context) : m_input{input}, m_context{context} {}

    void read()
    {
        m_input.beginStage(ReadingShare);
        const std::string_view start =
            m_input.peek(TraceFormat::StartBytes).substr(0, TraceFormat::StartBytes);
        const std::string_view json = jsonIn(start);
        const bool isLoose = isLooseEvents(json);
        m_input.skip(start.size() - json.size());
        if (!(isLoose ? readLooseEvents() : readDocuments()))
            m_context.markCut();
        m_chrome.finish();
        m_systemText.finish();
        m_events.finish(m_input, m_kernel, ReadingShare);
    }

private:
    // These return false if the input ends inside.
    bool readLooseEvents()
    {
        while (m_stream.peek()) {
            const std::optional<std::string_view> event = m_stream.take();
            if (!event)
                return false;
            m_chrome.addEvent(*event);
        }
        return true;
    }

    // Traces that were appended to each other make one.
    bool readDocuments()
    {
        while (const std::optional<char> letter = m_stream.peek()) {
            if (letter != '{' && letter != '[') {
                m_context.session().addNote(
                    "The file goes on after the end of its JSON, or is damaged. The rest is left out.");
                return false;
            }
            if (!(letter == '[' ? readArray(&ChromeEvents::addEvent) : readObject(&Reader::readPart)))
                return false;
        }
        return true;
    }

    bool readArray(void (ChromeEvents::*add)(std::string_view))
    {
        m_stream.advance();
        bool wasDamage = false;
        for (std::optional<char> letter; (letter = m_stream.peek()) != ']';) {
            const std::optional<std::string_view> value = letter ? m_stream.take() : std::nullopt;
            if (!value)
                return false;
            if (letter == '{')
                (m_chrome.*add)(*value);
            else if (!wasDamage)
                m_context.skip("damaged events");
            wasDamage = letter != '{' || !value->ends_with('}');
        }
        m_stream.advance();
        return true;
    }

    bool readObject(bool (Reader::*readValue)(std::string_view key, char letter))
    {
        constexpr std::size_t LongestKey = 256;
        m_stream.advance();
        for (std::optional<char> letter; (letter = m_stream.peek()) != '}';) {
            const std::optional<std::string_view> quoted = letter ? m_stream.take() : std::nullopt;
            if (!quoted)
                return false;
            if (letter != '"' || quoted->size() < 2)
                continue;
            const std::string key{quoted->substr(1, std::min(quoted->size() - 2, LongestKey))};
            letter = m_stream.peek();
            if (!letter || !(this->*readValue)(key, *letter))
                return false;
        }
        m_stream.advance();
        return true;
    }

    bool readPart(std::string_view key, char letter)
    {
        if (key == "traceEvents" && letter == '[')
            return readArray(&ChromeEvents::addEvent);
        if (key == "samples" && letter == '[')
            return readArray(&ChromeEvents::addSample);
        if (key == "stackFrames" && letter == '{')
            return readObject(&Reader::readFrame);
        if (key == "systemTraceEvents" && letter == '"')
            return m_stream.takeLines([this](std::string_view line) { readSystemLine(line); });
        return m_stream.skip();
    }

    bool readFrame(std::string_view id, char)
    {
        const std::optional<std::string_view> frame = m_stream.take();
        if (frame)
            m_chrome.addFrame(id, *frame);
        return frame.has_value();
    }

    // A marker tells what the program's clock read at one moment of the kernel's.
    void readSystemLine(std::string_view text)
    {
        m_systemText.addLine(text);
        if (std::string_view rest = text;
            !m_isSynchronized && takeUntil(rest, "trace_event_clock_sync: parent_ts=")) {
            const std::optional<FtraceLine> line = parseFtraceLine(text);
            const Nanos theirs = parseScaled(takeWord(rest), 9).value_or(0);
            m_isSynchronized = line && line->time > 0 && theirs > 0 &&
                               std::max(line->time, theirs) < ImportContext::LatestTime;
            if (m_isSynchronized)
                m_events.shiftBy(line->time - theirs);
        }
    }

    TraceInput& m_input;
    ImportContext& m_context;
    JsonStream m_stream{m_input};
    TrackEvents m_events{m_context};
    ChromeEvents m_chrome{m_context, m_events};
    KernelBuilder m_kernel{m_context};
    FtraceText m_systemText{m_context, m_kernel};
    bool m_isSynchronized = false;
};

} // namespace

bool isChromeTrace(std::string_view start)
{
    const std::string_view json = jsonIn(start);
    if (has(json, "\"ph\"") || has(json, "\"traceEvents\"") || has(json, "\"systemTraceEvents\""))
        return true;
    // The events may come after other members of any size.
    return json.starts_with('{') && start.size() == TraceFormat::StartBytes;
}

void importChromeTrace(TraceInput& input, ImportContext& context)
{
    Reader{input, context}.read();
}

} // namespace dwell
