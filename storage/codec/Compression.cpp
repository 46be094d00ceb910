#include "storage/codec/Compression.h"

#include "core/base/Error.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <memory>

namespace dwell {
namespace {

std::size_t check(std::size_t result)
{
    if (ZSTD_isError(result) != 0)
        throw Error{std::string{"cannot compress events: "} + ZSTD_getErrorName(result), ""};
    return result;
}

auto makeCompressor()
{
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
    check(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1));
    check(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
    // Columns are noise or long repeats. Short matches are chance, and slow to look for, so the search
    // strides and the Huffman code does the work.
    check(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_minMatch, 7));
    check(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_hashLog, 8));
    // A stride alone turns that code off. The switch is experimental, so a zstd without it gets no stride.
    if (ZSTD_isError(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable)) ==
        0)
        check(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_targetLength, 240));
    return context;
}

} // namespace

Blob compress(ByteView plain, std::span<const std::size_t> cuts)
{
    thread_local const auto context = makeCompressor();
    thread_local Blob buffer;
    constexpr std::size_t BlockOverhead = 64;
    buffer.resize(
        std::max(buffer.size(), ZSTD_compressBound(plain.size()) + (cuts.size() + 1) * BlockOverhead));

    check(ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only));
    check(ZSTD_CCtx_setPledgedSrcSize(context.get(), plain.size()));
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    ZSTD_inBuffer input{plain.data(), 0, 0};
    for (const std::size_t cut : cuts) {
        input.size = cut;
        if (cut < plain.size())
            check(ZSTD_compressStream2(context.get(), &output, &input, ZSTD_e_flush));
    }
    input.size = plain.size();
    if (check(ZSTD_compressStream2(context.get(), &output, &input, ZSTD_e_end)) != 0)
        throw Error{"cannot compress events: they grew beyond zstd's own bound", ""};
    return {buffer.begin(), buffer.begin() + std::ptrdiff_t(output.pos)};
}

ByteView decompress(ByteView packed)
{
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(),
                                                                                    ZSTD_freeDCtx};
    thread_local Blob buffer;
    // zstd's two error values for the size are above the limit too.
    const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > LargestBlob)
        throwDamaged("a block of events has no valid header");
    buffer.resize(std::max<std::size_t>(buffer.size(), size));
    if (ZSTD_decompressDCtx(context.get(), buffer.data(), size, packed.data(), packed.size()) != size)
        throwDamaged("a block of events fails its checksum");
    return {buffer.data(), std::size_t(size)};
}

} // namespace dwell
