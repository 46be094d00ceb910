#include "collectors/import/TraceInput.h"

#include "collectors/import/Expansion.h"
#include "collectors/import/TemporaryFile.h"
#include "core/base/Error.h"
#include "core/base/Units.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <zlib.h>

namespace dwell {
namespace {

constexpr std::size_t ReadBytes = std::size_t{256} << 10;
constexpr std::string_view GzipMagic = "\x1f\x8b";
constexpr std::string_view ByteOrderMark = "\xef\xbb\xbf";
constexpr std::size_t MostLayers = 4;
constexpr std::size_t MostBytesWithoutEvents = std::size_t{256} << 20;

} // namespace

// Unpacks a zlib stream, or gzip members that follow each other.
class TraceInput::Inflater {
public:
    Inflater(TraceInput& input, std::string_view buffered, bool hasCrlf)
        : m_input{input},
          m_source{input.m_inflaters.empty() ? nullptr : input.m_inflaters.back().get()},
          m_packed{buffered},
          m_hasCrlf{hasCrlf}
    {
        constexpr int EitherHeader = 32;
        if (::inflateInit2(&m_stream, MAX_WBITS + EitherHeader) != Z_OK)
            throw std::bad_alloc{};
        offer();
    }
    Inflater(const Inflater&) = delete;
    ~Inflater() { ::inflateEnd(&m_stream); }

    // Returns 0 at the end.
    std::size_t read(char* bytes, std::size_t count)
    {
        m_stream.next_out = reinterpret_cast<Bytef*>(bytes);
        const uInt room = m_stream.avail_out = uInt(std::min(count, ReadBytes));
        while (!m_hasEnded && m_stream.avail_out == room) {
            const int result = ::inflate(&m_stream, Z_NO_FLUSH);
            if (result == Z_STREAM_END) {
                // Anything else that follows is padding, which gzip ignores too.
                m_hasEnded = (m_stream.avail_in == 0 && !refill()) || char(*m_stream.next_in) != GzipMagic[0];
                ::inflateReset(&m_stream);
            } else if (result != Z_OK && (result != Z_BUF_ERROR || !refill())) {
                m_hasEnded = m_input.m_isCut = true;
            }
        }
        m_input.countUnpacked(room - m_stream.avail_out);
        return room - m_stream.avail_out;
    }

private:
    std::size_t readPacked(char* bytes, std::size_t count)
    {
        return m_source != nullptr ? m_source->read(bytes, count) : m_input.readRaw(bytes, count);
    }

    bool refill()
    {
        m_packed.resize(ReadBytes);
        m_packed.resize(readPacked(m_packed.data(), ReadBytes));
        offer();
        return !m_packed.empty();
    }

    void offer()
    {
        if (m_hasCrlf) {
            for (char next = 0; m_packed.ends_with('\r') && readPacked(&next, 1) == 1;)
                m_packed += next;
            std::size_t kept = 0;
            for (std::size_t index = 0; index < m_packed.size(); ++index) {
                if (m_packed[index] != '\r' || m_packed[index + 1] != '\n')
                    m_packed[kept++] = m_packed[index];
            }
            m_packed.resize(kept);
        }
        m_stream.next_in = reinterpret_cast<Bytef*>(m_packed.data());
        m_stream.avail_in = uInt(m_packed.size());
    }

    TraceInput& m_input;
    Inflater* m_source;
    std::string m_packed;
    bool m_hasCrlf;
    z_stream m_stream{};
    bool m_hasEnded = false;
};

TraceInput::TraceInput(const std::string& path, std::stop_token stop, ProgressHandler onProgress)
    : m_name{path == "-" ? "standard input" : "'" + path + "'"},
      m_stop{std::move(stop)},
      m_onProgress{std::move(onProgress)},
      // Opening a named pipe would otherwise wait for its writer, and could not be cancelled.
      m_file{path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                         : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)}
{
    struct stat status{};
    if (!m_file || ::fstat(m_file.get(), &status) != 0)
        throw Error{fmt::format("cannot open {}: {}", m_name, describeErrno(errno)),
                    errno == EACCES ? "ask its owner for access" : "check the name"};
    if (S_ISDIR(status.st_mode))
        throw Error{m_name + " is a folder", "name the trace file inside it"};
    if (::isatty(m_file.get()) != 0)
        throw Error{m_name + " is a terminal", "name a trace file, or pipe one in"};
    // The files of tracefs say that they are empty.
    if (S_ISREG(status.st_mode) && status.st_size > 0 && ::lseek(m_file.get(), 0, SEEK_CUR) == 0)
        m_fileSize = status.st_size;
    start();
}

TraceInput::~TraceInput() = default;

void TraceInput::start()
{
    m_inflaters.clear();
    m_begin = m_end = 0;
    m_fileOffset = 0;
    m_hasEnded = m_isLineUnterminated = false;
    while (peek(GzipMagic.size()).starts_with(GzipMagic))
        unpackRest(false);
    m_hasByteOrderMark = peek(ByteOrderMark.size()).starts_with(ByteOrderMark);
    skip(m_hasByteOrderMark ? ByteOrderMark.size() : 0);
    m_discarded = -std::int64_t(m_begin);
}

void TraceInput::unpackRest(bool hasCrlf)
{
    if (m_inflaters.size() == MostLayers)
        throw Error{fmt::format("{} is compressed more than {} times over", m_name, MostLayers),
                    "unpack it first"};
    m_inflaters.push_back(std::make_unique<Inflater>(*this, peek(0), hasCrlf));
    m_end = m_begin;
    m_hasEnded = false;
}

void TraceInput::countUnpacked(std::size_t count)
{
    checkExpansion(m_rawBytes, m_unpackedBytes += std::int64_t(count));
}

void TraceInput::checkForEvents(std::size_t newBytes)
{
    const bool hasNewEvent =
        m_eventCount == nullptr || std::exchange(m_eventsSeen, *m_eventCount) != *m_eventCount;
    m_bytesSinceEvent = hasNewEvent ? 0 : m_bytesSinceEvent + newBytes;
    if (m_bytesSinceEvent > MostBytesWithoutEvents)
        throw Error{
            fmt::format("{} has brought {} without an event", m_name, formatBytes(MostBytesWithoutEvents)),
            "check what writes to it; if it does end, save it as a file and import that"};
}

std::size_t TraceInput::readRaw(char* bytes, std::size_t count)
{
    if (m_fileSize) {
        report(std::min(double(m_fileOffset) / double(*m_fileSize), 1.0));
        const std::size_t got = readAt(m_file.get(), m_fileOffset, bytes, count);
        m_fileOffset += std::int64_t(got);
        m_rawBytes += std::int64_t(got);
        return got;
    }
    for (;;) {
        constexpr int WaitMilliseconds = 100;
        throwIfStopped(m_stop);
        if (m_onProgress)
            m_onProgress(std::nullopt);
        if (pollfd waited{m_file.get(), POLLIN, 0}; ::poll(&waited, 1, WaitMilliseconds) <= 0)
            continue;
        if (const ssize_t got = ::read(m_file.get(), bytes, count); got >= 0) {
            m_rawBytes += got;
            checkForEvents(std::size_t(got));
            return std::size_t(got);
        }
        if (errno != EINTR && errno != EAGAIN)
            throw Error{fmt::format("cannot read {}: {}", m_name, describeErrno(errno)), "name a trace file"};
    }
}

void TraceInput::fill(std::size_t count)
{
    if (m_hasEnded)
        return;
    if (m_begin > 0) {
        std::memmove(m_buffer.data(), m_buffer.data() + m_begin, m_end - m_begin);
        m_discarded += std::int64_t(m_begin);
        m_end -= std::exchange(m_begin, 0);
    }
    const bool isSmall = m_inflaters.empty() && m_fileSize && *m_fileSize < std::int64_t{ReadBytes / 8};
    const std::size_t step = isSmall ? ReadBytes / 8 : ReadBytes;
    while (m_end < count && !m_hasEnded) {
        throwIfStopped(m_stop);
        // It grows with what arrives, because `count` may be a damaged length.
        m_buffer.resize(std::max(m_buffer.size(), m_end + step + Padding));
        char* room = m_buffer.data() + m_end;
        const std::size_t got =
            m_inflaters.empty() ? readRaw(room, step) : m_inflaters.back()->read(room, step);
        m_end += got;
        m_hasEnded = got == 0;
    }
}

std::optional<std::string_view> TraceInput::nextLineAfterFilling()
{
    for (;;) {
        const std::size_t searched = m_end - m_begin;
        const std::string_view bytes = peek(searched + 1);
        if (const std::size_t length = bytes.find('\n', searched); length != std::string_view::npos)
            return takeLine(length, 1);
        if (bytes.size() > LongestLine)
            throw Error{fmt::format("{} has a line of more than {}", m_name, formatBytes(LongestLine)),
                        "check that it is a trace in text"};
        if (bytes.size() == searched) {
            if (position() == 0 && bytes.find('\r') < bytes.find_last_not_of('\r'))
                throw Error{m_name + " has lines that end in a carriage return alone",
                            "convert it first: tr '\\r' '\\n' < FILE | dwell import -"};
            m_isLineUnterminated = searched > 0;
            return searched > 0 ? std::optional{takeLine(searched, 0)} : std::nullopt;
        }
    }
}

bool TraceInput::skipPast(std::string_view text)
{
    for (std::string_view bytes; (bytes = peek(text.size())).size() >= text.size();) {
        const std::size_t found = bytes.find(text);
        if (found != std::string_view::npos) {
            skip(found + text.size());
            return true;
        }
        skip(bytes.size() - text.size() + 1);
    }
    skip(m_end - m_begin);
    return false;
}

int TraceInput::plainFile()
{
    if (m_fileSize && m_inflaters.empty() && !m_hasByteOrderMark)
        return m_file.get();
    // The copying has a part of the stage to itself, so that progress never goes back.
    const double stageEnd = m_stageEnd.value_or(1);
    m_stageEnd = (m_stageBegin + stageEnd) / 2;
    m_eventCount = nullptr;
    TemporaryFile copy;
    for (std::string_view bytes; !(bytes = peek(1)).empty(); skip(bytes.size()))
        copy.append(bytes.data(), bytes.size());
    beginStage(stageEnd);
    m_fileSize = copy.size();
    m_file = copy.release();
    start();
    return m_file.get();
}

void TraceInput::beginStage(double endShare)
{
    m_stageBegin = std::min(m_stageEnd.value_or(0), endShare);
    m_stageEnd = endShare;
}

void TraceInput::report(double shareOfStage)
{
    throwIfStopped(m_stop);
    if (m_onProgress)
        m_onProgress(m_stageBegin + shareOfStage * (m_stageEnd.value_or(1) - m_stageBegin));
}

} // namespace dwell
