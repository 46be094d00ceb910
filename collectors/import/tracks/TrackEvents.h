#pragma once

#include "collectors/import/EventSorter.h"
#include "collectors/import/tracks/SliceNester.h"
#include "core/builders/StackBuilder.h"

namespace dwell {

class KernelBuilder;
class TraceInput;

enum class OriginId : std::uint32_t {};

// Where events come from: a thread, or else a counter or another track of a process. A trace may say so after
// the events.
struct Origin {
    int pid = 0;
    std::optional<int> tid; // without one, its slices are async spans
    std::string name;
};

// An event of Chrome's kind, which Perfetto's traces have too.
struct PhasedEvent {
    char phase = 0;
    OriginId origin{};
    Nanos time = 0;
    std::optional<Nanos> duration;
    std::string_view name;
    std::string_view details; // lines such as "size: 12"
    // Of async events:
    std::uint64_t id = 0;
    std::uint32_t scope = 0;
    bool isGlobal = false;
    std::string_view step;
    std::string_view stepOf; // the request that it is a step of, in one of our own exports
    bool isFrame = false;
    NameId knownName = NameId::None; // what nameOf() gave for the name, if the caller has that at hand

    static std::uint32_t scopeOf(std::string_view category, std::string_view scope)
    {
        const std::hash<std::string_view> hash;
        return std::uint32_t(hashOf(hash(category), hash(scope)) >> 32);
    }
};

// Takes what programs recorded about themselves, in any order and in bounded memory, and makes zones,
// requests, plots, messages and samples of it.
class TrackEvents {
public:
    static constexpr std::size_t LongestText = ImportContext::LongestText;

    explicit TrackEvents(ImportContext& context) : m_context{context} {}

    OriginId threadOrigin(int pid, int tid);
    OriginId addOrigin(Origin origin);
    Origin& operator[](OriginId id) { return m_origins[indexOf(id)].origin; }
    void nameProcess(int pid, std::string_view name) { m_processNames[pid] = name.substr(0, LongestText); }
    // An id for a thread or process that the trace gives no usable number.
    int spareId() { return --m_lastSpareId; }

    NameId nameOf(std::string_view name);

    // Slices, instants and async events. Any other phase is counted as skipped.
    void add(const PhasedEvent& event);
    // Whether events of this category are to be left out. If so, it counts one as skipped.
    bool skips(std::string_view category);
    void addCounter(OriginId origin, Nanos time, double value);
    // For counters of Chrome's kind, which have no origin of their own and may have several series.
    void addSeries(int pid, std::string_view counter, std::string_view series, Nanos time,
                   std::string_view value);
    // Events are missing after this, so the slices that are open cannot be paired.
    void addLoss(OriginId origin, Nanos time);

    StackBuilder& stacks() { return m_stacks; }
    // `counted` is as SampleBuilder has it.
    void addSample(OriginId origin, Nanos time, StackId stack, std::int64_t weight, NameId counted);

    // Moves every event by this much, to bring them onto another source's clock.
    void shiftBy(Nanos offset) { m_shift = offset; }
    // Finishes the trace's kernel events too, so that both agree on who is who. Reports the progress after
    // `doneShare`.
    void finish(TraceInput& input, KernelBuilder& kernel, double doneShare);

private:
    class Player;

    enum class Kind : std::uint8_t {
        Begin,
        End,
        Loss,
        Instant,
        Counter,
        Sample,
        AsyncBegin,
        AsyncStep,
        AsyncEnd,
        FrameBegin,
        FrameEnd,
    };

    struct Point {
        Nanos time = 0;
        std::int64_t value = 0; // a text, a level's bits, a weight or an async id
        OriginId origin{};
        NameId name = NameId::None;
        std::uint32_t detail = 0; // a stack or an async scope
        NameId step = NameId::None;
        Kind kind = Kind::Begin;
        bool isGlobal = false;
    };

    // The first three kinds. They need order only within their origin, which they mostly have.
    struct Edge {
        Nanos time = 0;
        std::int64_t text = NoText;
        OriginId origin{};
        NameId name = NameId::None; // of a Begin

        static constexpr std::int64_t LossText = -2;
        Point point() const
        {
            const Kind kind = name != NameId::None ? Kind::Begin : text == LossText ? Kind::Loss : Kind::End;
            return {time, text, origin, name, {}, {}, kind};
        }
    };
    struct AsAdded {
        bool operator()(const Edge&, const Edge&) const { return false; }
    };

    struct Stream {
        Nanos lastEdge = -Forever;
        bool areEdgesInOrder = true;
        Origin origin;
        std::optional<TimeRange> lastWhole; // of the slices that came with their duration
    };

    struct Series {
        OriginId origin{};
        std::string counter;
        std::string name;
    };

    bool admit(Nanos time);

    std::int64_t keep(std::string_view text);
    NameId nameOf(const PhasedEvent& event);
    void addEdge(const Edge& edge);
    void addWhole(const PhasedEvent& event);
    void addInstant(const PhasedEvent& event);
    void addAsync(const PhasedEvent& event, Kind kind);
    void nameSeries();

    ImportContext& m_context;
    std::deque<Stream> m_origins;
    std::unordered_map<std::uint64_t, OriginId> m_threadOrigins;
    std::map<int, std::string> m_processNames;
    std::unordered_map<std::string, Series> m_series; // by process, counter and name
    int m_lastSpareId = 0;
    EventSorter<Edge, AsAdded> m_edges;
    EventSorter<Point> m_points;
    EventSorter<TraceSlice, TraceSlice::OuterFirst> m_slices;
    TextStore m_texts;
    std::string m_scratch;
    StackBuilder m_stacks;
    bool m_hasSamples = false;
    TimeRange m_window{Forever, -Forever};
    Nanos m_shift = 0;
    std::int64_t m_childrenFirstVotes = 0;
};

} // namespace dwell
