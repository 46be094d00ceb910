#pragma once

#include "core/base/FileDescriptor.h"

#include <cstring>
#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>
#include <vector>

namespace dwell {

// The bytes of a trace, from a file, a pipe or standard input. If they are gzipped they are unpacked, and a
// UTF-8 byte-order mark is left out. Views last until the next call that reads. Calls throw Error, or
// Cancelled once the stop is requested.
class TraceInput {
public:
    static constexpr std::size_t LongestLine = std::size_t{16} << 20;

    // The share that is done, from 0 to 1. Unknown while a pipe is read.
    using ProgressHandler = std::function<void(std::optional<double> share)>;

    // "-" is standard input.
    TraceInput(const std::string& path, std::stop_token stop, ProgressHandler onProgress = {});
    ~TraceInput();

    // For messages: "'trace.dat'" or "standard input".
    const std::string& name() const { return m_name; }

    // All that is buffered: at least `count` bytes, unless the input ends first. `Padding` more may be read.
    std::string_view peek(std::size_t count)
    {
        if (m_end - m_begin < count) [[unlikely]]
            fill(count);
        return {m_buffer.data() + m_begin, m_end - m_begin};
    }
    static constexpr std::size_t Padding = 64;
    // Passes over bytes that peek() has shown.
    void skip(std::size_t count) { m_begin += count; }
    // Passes over everything up to the end of the text. Returns false if the input ends first.
    bool skipPast(std::string_view text);
    // How many bytes have been passed.
    std::int64_t position() const { return m_discarded + std::int64_t(m_begin); }

    // The next line, without its line break and carriage returns.
    std::optional<std::string_view> nextLine()
    {
        const char* first = m_buffer.data() + m_begin;
        const auto* last = static_cast<const char*>(std::memchr(first, '\n', m_end - m_begin));
        if (last == nullptr) [[unlikely]]
            return nextLineAfterFilling();
        return takeLine(std::size_t(last - first), 1);
    }
    // Whether the line just returned was the last and had no line break, so that it may be incomplete.
    bool isLineUnterminated() const { return m_isLineUnterminated; }

    // Whether the end that was reached is that of compressed data which is cut short or damaged.
    bool isCut() const { return m_isCut; }

    // What follows is a zlib stream. With `hasCrlf`, a terminal has turned each of its \n into \r\n.
    void unpackRest(bool hasCrlf);
    // For bytes that an importer has unpacked itself. Throws Error if there are too many for the input.
    void countUnpacked(std::size_t count);

    // A pipe may never end, so it is given up once it has brought much with no rise in this count.
    void watchEvents(const std::int64_t& count) { m_eventCount = &count; }

    // A file of the unpacked bytes, to read with readAt(). It is the trace itself if possible, and otherwise
    // a temporary copy. Call it before skipping anything.
    int plainFile();

    // From now on reading, or report(), moves the progress from where the last stage ended up to this share.
    // Until then there is one stage, which ends at 1.
    void beginStage(double endShare);
    // For work that does not read: how much of the stage is done. Checks for cancellation too.
    void report(double shareOfStage);
    const std::stop_token& stopToken() const { return m_stop; }

private:
    class Inflater;

    void start();
    void fill(std::size_t count);
    std::size_t readRaw(char* bytes, std::size_t count);
    void checkForEvents(std::size_t newBytes);
    std::optional<std::string_view> nextLineAfterFilling();

    std::string_view takeLine(std::size_t length, std::size_t breakLength)
    {
        std::string_view line{m_buffer.data() + m_begin, length};
        m_begin += length + breakLength;
        while (line.ends_with('\r'))
            line.remove_suffix(1);
        return line;
    }

    std::string m_name;
    std::stop_token m_stop;
    ProgressHandler m_onProgress;
    FileDescriptor m_file;
    std::optional<std::int64_t> m_fileSize; // of a regular file
    std::int64_t m_fileOffset = 0;
    std::vector<std::unique_ptr<Inflater>> m_inflaters; // each reads from the one before
    std::int64_t m_rawBytes = 0;
    std::int64_t m_unpackedBytes = 0;

    const std::int64_t* m_eventCount = nullptr;
    std::int64_t m_eventsSeen = 0;
    std::size_t m_bytesSinceEvent = 0;

    std::vector<char> m_buffer;
    std::size_t m_begin = 0;
    std::size_t m_end = 0;
    std::int64_t m_discarded = 0;
    bool m_hasEnded = false;
    bool m_hasByteOrderMark = false;
    bool m_isCut = false;
    bool m_isLineUnterminated = false;

    double m_stageBegin = 0;
    std::optional<double> m_stageEnd;
};

} // namespace dwell
