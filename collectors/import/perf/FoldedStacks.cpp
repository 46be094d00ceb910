#include "collectors/import/Formats.h"
#include "collectors/import/ImportContext.h"
#include "collectors/import/TraceInput.h"
#include "collectors/import/perf/Words.h"
#include "collectors/import/tracks/Decimals.h"
#include "collectors/import/tracks/NamedFrames.h"
#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/builders/SampleBuilder.h"

#include <fmt/core.h>

#include <cmath>

namespace dwell {
namespace {

using namespace eventtext;

constexpr std::int64_t LargestTotal = 4'000'000'000'000'000'000;

struct Line {
    std::string_view stack;
    std::string_view count;
};

bool isRemark(std::string_view line)
{
    return line.empty() || line.starts_with("# ") || line == "#" || line.starts_with("// ");
}

bool looksLikeCount(std::string_view word)
{
    return !word.empty() && (isDigit(word.front()) || isDigit(word.back())) &&
           word.find_first_not_of("0123456789.,eE+-") == std::string_view::npos && word.front() != 'e' &&
           word.front() != 'E';
}

std::optional<Line> splitLine(std::string_view line)
{
    const std::string_view count = takeLastWord(line);
    return looksLikeCount(count) && !line.empty() ? std::optional{Line{line, count}} : std::nullopt;
}

// Prose has a space after its semicolons, and a table has numbers between them.
bool hasCaller(std::string_view stack)
{
    const std::size_t place = stack.rfind(';', stack.size() - 2);
    return place != std::string_view::npos && place + 1 < stack.size() && !isBlank(stack[place + 1]) &&
           !looksLikeCount(stack.substr(place + 1));
}

class Reader {
public:
    Reader(TraceInput& input, ImportContext& context) : m_input{input}, m_context{context} {}

    void read()
    {
        while (const std::optional<std::string_view> text = m_input.nextLine()) {
            ++m_lineNumber;
            if (m_input.isLineUnterminated())
                refuseCarriageReturns(*text, m_input.name());
            if (isRemark(trimmed(*text)))
                continue;
            if (const std::optional<Line> line = splitLine(*text);
                line && !(m_input.isLineUnterminated() && m_input.isCut()))
                take(*line);
            else if (m_input.isLineUnterminated())
                m_context.markCut();
            else if (m_lineCount > 0)
                m_context.skip("lines without a count");
        }
        if (m_lineCount > 0 && m_pairCount == m_lineCount)
            throw Error{m_input.name() + " has two counts on each line, as a differential flame graph does",
                        "import the two profiles that it was made from, and use 'dwell compare'"};
        settleFirstLine();
        write();
    }

private:
    struct Total {
        std::int64_t count = 0;
        double exact = 0;
    };

    void take(const Line& line)
    {
        // "Profile of run 3" may be a title, or the samples of a process with no frames.
        if (m_lineCount == 0 && m_firstStack.empty() && line.stack.find(';') == std::string_view::npos &&
            line.stack.find(' ') != std::string_view::npos) {
            m_firstStack = line.stack;
            m_firstCount = line.count;
            return;
        }
        m_isFirstAFrame = m_isFirstAFrame || line.stack.substr(0, line.stack.find(';')) == m_firstStack;
        ++m_lineCount;
        m_context.countEvent();
        const std::optional<Line> rest = splitLine(line.stack);
        m_pairCount += rest && parseScaled(rest->count, 0) ? 1 : 0;
        add(line);
    }

    void settleFirstLine()
    {
        if (m_isFirstAFrame ||
            (!m_firstStack.empty() && m_firstStack.find_first_of("(<") != std::string::npos))
            add({m_firstStack, m_firstCount});
        else if (!m_firstStack.empty())
            m_context.session().addNote(fmt::format("The line '{} {}' was taken for a title.",
                                                    m_firstStack.substr(0, 200), m_firstCount));
    }

    void add(const Line& line)
    {
        const std::optional<double> exact = parseWhole<double>(line.count);
        if (!exact || *exact < 0)
            throw Error{fmt::format("line {} of {} has the count '{}'", m_lineNumber, m_input.name(),
                                    line.count.substr(0, 40)),
                        "write counts without a sign or separators, like 1234 or 12.5"};
        const std::int64_t count =
            std::max<std::int64_t>(parseScaled(line.count, 0).value_or(Forever), *exact > 0 ? 1 : 0);
        if (count > LargestTotal - m_sum.count)
            throw Error{fmt::format("the counts of {} add up to more than 4e18 at line {}", m_input.name(),
                                    m_lineNumber),
                        "write them in a larger unit"};
        if (count == 0)
            return;
        const std::size_t stack = indexOf(stackOf(line.stack));
        m_totals.resize(std::max(m_totals.size(), stack + 1));
        for (Total* total : {&m_totals[stack], &m_sum})
            *total = {total->count + count, total->exact + *exact};
        m_hasFractions = m_hasFractions || *exact != std::floor(*exact);
    }

    StackId stackOf(std::string_view frames)
    {
        StackId stack = StackId::Empty;
        for (std::size_t depth = 0; !frames.empty(); ++depth) {
            if (depth == DeepestImportedStack)
                throw Error{fmt::format("line {} of {} has more than {} frames", m_lineNumber, m_input.name(),
                                        formatCount(DeepestImportedStack)),
                            "fold its recursion first"};
            std::string_view name = trimmed(takeUntil(frames, ';'));
            std::string_view module;
            // Flame graph tools mark kernel, generated, inlined and other code for its colour.
            if (name.size() > 4 && name.ends_with(']') && name.substr(name.size() - 4).starts_with("_[")) {
                const char mark = name[name.size() - 2];
                module = mark == 'k' ? "[kernel]" : mark == 'j' ? "[jit]" : "";
                name.remove_suffix(4);
            }
            if (!name.empty())
                stack = m_stacks.push(stack, m_frames.siteOf(module, {name}));
        }
        return stack == StackId::Empty ? m_stacks.push(stack, SiteId::Unknown) : stack;
    }

    void write()
    {
        if (m_sum.count == 0)
            return;
        SessionBuilder& session = m_context.session();
        constexpr double Fine = 1e6;
        const bool isFine = m_hasFractions && m_sum.exact * Fine < double(LargestTotal);
        session.addStacks(m_stacks.takeAdditions());
        const ThreadId thread = m_context.threadOf(0, 0);
        m_context.directory().rename(thread, "all stacks");
        SampleBuilder samples{session, Source::Import, m_context.intern(isFine ? "millionths" : "samples")};
        for (std::size_t stack = 0; stack < m_totals.size(); ++stack) {
            if (const auto [count, exact] = m_totals[stack]; count > 0)
                samples.addSample(thread, 0, StackId(stack), isFine ? std::llround(exact * Fine) : count,
                                  count);
        }
        m_context.cover(0);
        m_context.cover(1);
        session.addNote("Folded stacks have no times and no threads, so only the call stacks can be shown.");
        if (isFine)
            session.addNote("The counts have fractions. Weights keep them, as millionths; numbers of samples "
                            "are rounded.");
    }

    TraceInput& m_input;
    ImportContext& m_context;
    StackBuilder m_stacks;
    NamedFrames m_frames{m_stacks};
    std::vector<Total> m_totals; // by stack
    Total m_sum;
    bool m_hasFractions = false;
    std::int64_t m_lineNumber = 0;
    std::int64_t m_lineCount = 0; // of those with a stack
    std::int64_t m_pairCount = 0; // of those that end in two numbers
    std::string m_firstStack;
    std::string m_firstCount;
    bool m_isFirstAFrame = false;
};

} // namespace

// Lines such as "main;solve;dot 12".
bool isFoldedStacks(std::string_view start)
{
    if (start.find('\0') != std::string_view::npos)
        return false;
    int stacks = 0;
    int withCallers = 0;
    int titles = 0;
    int others = 0;
    while (!start.empty()) {
        const std::string_view text = trimmed(takeUntil(start, '\n'));
        if (isRemark(text))
            continue;
        if (const std::optional<Line> line = splitLine(text)) {
            ++stacks;
            withCallers += hasCaller(line->stack) ? 1 : 0;
        } else if (!start.empty()) { // the last may be cut
            ++(stacks == 0 ? titles : others);
        }
    }
    constexpr int MostTitles = 3;
    return withCallers > 0 && withCallers * 5 >= stacks && titles <= MostTitles && others * 5 <= stacks;
}

void importFoldedStacks(TraceInput& input, ImportContext& context)
{
    Reader{input, context}.read();
}

} // namespace dwell
