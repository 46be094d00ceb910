#pragma once

#include "collectors/import/Formats.h"
#include "collectors/import/perf/PerfLines.h"
#include "collectors/import/perf/PerfTracepoints.h"
#include "collectors/import/tracks/TrackEvents.h"

namespace dwell {

// Reads the text that `perf script` prints.
class PerfScript {
public:
    static constexpr double ReadingShare = 0.9;

    explicit PerfScript(ImportContext& context) : m_context{context} {}

    void read(TraceInput& text);
    // How far the samples so far reach into the time that the header gives.
    double shareOfTime() const;
    // Reports the progress after ReadingShare.
    void finish(TraceInput& input);

private:
    struct Frame {
        std::string address;
        std::string function;
        std::string module;
        std::string file;
        int line = 0;
        bool isInlined = false;
    };
    struct Sample {
        OriginId origin{};
        Nanos time = 0;
        std::int64_t weight = 1;
        NameId counted = NameId::None;
        bool isTracepoint = false;
    };

    void readLine(std::string_view line);
    void readLastLine(std::string_view line, bool isKnownToBeCut);
    void readComment(std::string_view line);
    void readRecord(const PerfHead& head);
    void begin(const PerfHead& head);
    OriginId originOf(const PerfHead& head);
    NameId countedBy(const PerfHead& head);
    void addFrame(const PerfFrame& frame);
    void endSample(StackId root = StackId::Empty);

    ImportContext& m_context;
    KernelBuilder m_kernel{m_context};
    PerfTracepoints m_tracepoints{m_context, m_kernel};
    TrackEvents m_events{m_context};
    NamedFrames m_sites{m_events.stacks()};
    std::map<std::string, int, std::less<>> m_spareIds;

    std::optional<Sample> m_sample;
    std::vector<Frame> m_frames; // innermost first; the later ones are only kept for their memory
    std::size_t m_depth = 0;
    bool m_isTooDeep = false;
    bool m_isHeadFrame = false; // the only frame so far stood in the sample's first line
    std::vector<NamedFrame> m_site;

    std::string m_timeEvent; // the one whose periods are the CPU time
    std::optional<Nanos> m_now;
    TimeRange m_announced;
    std::map<int, Nanos> m_lastTimes; // by CPU
    bool m_hasHeads = false;
    bool m_hasModules = false;
    bool m_lacksTimes = false;
};

} // namespace dwell
