#include "collectors/import/perfetto/Packets.h"

#include "collectors/import/perfetto/Protobuf.h"
#include "core/base/Error.h"
#include "core/base/Units.h"

#include <fmt/core.h>

#include <map>
#include <memory>

#include <zlib.h>
#include <zstd.h>

namespace dwell {
namespace {

enum class Progress { More, Done, Damaged };

// `step` fills some of the room that it is given, and says how much.
bool unpackInSteps(std::string& packets, const auto& step)
{
    constexpr std::size_t Room = std::size_t{32} << 10;
    packets.clear();
    Progress progress = Progress::More;
    while (progress == Progress::More) {
        const std::size_t size = packets.size();
        if (size > LargestPacket)
            throw Error{fmt::format("the trace has a packet that unpacks to more than {}",
                                    formatBytes(LargestPacket)),
                        "check that it is not damaged"};
        packets.resize(size + Room);
        std::size_t filled = Room;
        progress = step(packets.data() + size, filled);
        packets.resize(size + filled);
    }
    return progress == Progress::Done;
}

bool inflatePackets(std::string_view packed, std::string& packets)
{
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data())),
                    .avail_in = uInt(packed.size())};
    if (::inflateInit(&stream) != Z_OK)
        throw std::bad_alloc{};
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ending{&stream, ::inflateEnd};
    return unpackInSteps(packets, [&](char* room, std::size_t& count) {
        stream.next_out = reinterpret_cast<Bytef*>(room);
        stream.avail_out = uInt(count);
        const int result = ::inflate(&stream, Z_NO_FLUSH);
        count -= stream.avail_out;
        return result == Z_OK ? Progress::More : result == Z_STREAM_END ? Progress::Done : Progress::Damaged;
    });
}

bool decompressPackets(std::string_view packed, std::string& packets)
{
    const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> stream{ZSTD_createDCtx(), ZSTD_freeDCtx};
    if (!stream)
        throw std::bad_alloc{};
    ZSTD_inBuffer source{packed.data(), packed.size(), 0};
    return unpackInSteps(packets, [&](char* room, std::size_t& count) {
        ZSTD_outBuffer target{room, count, 0};
        const std::size_t missing = ZSTD_decompressStream(stream.get(), &target, &source);
        count = target.pos;
        if (ZSTD_isError(missing) != 0 || (missing != 0 && count < target.size))
            return Progress::Damaged;
        return missing == 0 ? Progress::Done : Progress::More;
    });
}

} // namespace

std::optional<PacketHead> packetHeadAt(std::string_view bytes)
{
    constexpr char Tag = 1 << 3 | 2;
    if (!bytes.starts_with(Tag))
        return std::nullopt;
    try {
        std::string_view rest = bytes.substr(1);
        const std::uint64_t size = takeVarint(rest);
        return PacketHead{bytes.size() - rest.size(), size};
    } catch (const protozero::exception&) {
        return std::nullopt;
    }
}

bool unpackPackets(PacketField field, std::string_view packed, std::string& packets)
{
    return field == PacketField::Zstd ? decompressPackets(packed, packets) : inflatePackets(packed, packets);
}

std::string skippedKindOf(std::uint32_t field)
{
    static const std::map<std::uint32_t, std::string_view> names{
        {5, "chrome_events"},
        {7, "sys_stats"},
        {9, "process_stats"},
        {33, ""},
        {34, ""},
        {35, ""},
        {36, ""},
        {37, "profile_packet"},
        {38, "battery"},
        {39, "android_log"},
        {40, "power_rails"},
        {46, "trigger"},
        {47, "packages_list"},
        {51, ""},
        {52, "gpu_counter_event"},
        {53, "gpu_render_stage_event"},
        {54, "streaming_profile_packet"},
        {56, "heap_graph"},
        {57, "graphics_frame_event"},
        {61, "module_symbols"},
        {67, "cpu_info"},
        {69, ""},
        {71, "gpu_mem_total_event"},
        {72, ""},
        {76, "frame_timeline_event"},
        {89, ""},
        {90, ""},
        {124, ""},
        {135, "stack_sample"},
    };
    const auto found = names.find(field);
    return found != names.end() ? std::string{found->second} : fmt::format("packets with field {}", field);
}

} // namespace dwell
