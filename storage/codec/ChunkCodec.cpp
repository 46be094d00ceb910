#include "storage/codec/ChunkCodec.h"

#include "core/lanes/LaneStore.h"
#include "storage/codec/Columns.h"
#include "storage/codec/Compression.h"

#include <array>
#include <cmath>

namespace dwell {
namespace {

constexpr std::size_t MostFields = 16;

using Numbers = std::array<std::uint64_t, ChunkSize>;

enum class ValueCoding : std::uint64_t {
    Integers,   // differences
    WholeReals, // doubles that are all whole numbers, as differences of those
    Bits,       // other doubles: what changed in their bits
};

bool isWholeReal(Value value)
{
    const double level = toLevel(value);
    return std::abs(level) <= 0x1p53 && fromLevel(std::trunc(level)) == value;
}

ValueCoding chooseCoding(const std::vector<Value>& values)
{
    const auto all = [&](auto test) {
        return std::ranges::all_of(values, [&](Value value) { return value == NoValue || test(value); });
    };
    if (all([](Value value) { return std::abs(value) < Value{1} << 56; }))
        return ValueCoding::Integers;
    return all(isWholeReal) ? ValueCoding::WholeReals : ValueCoding::Bits;
}

class Encoder {
public:
    Blob encode(const Events& events)
    {
        const std::size_t count = events.size();
        m_writer.clear();
        m_writer.putNumber(count);
        m_writer.putNumber(zigzag(events.starts.front()));
        putNames(events.names);

        const Nanos* starts = events.starts.data();
        const Nanos* ends = events.ends.data();
        const std::span childTimes{events.childTimes};
        // The first event has no gap, so this column is one short.
        m_writer.putColumn(count - 1,
                           [=](std::size_t index) { return std::uint64_t(starts[index + 1] - ends[index]); });
        putByName(count, [=](std::size_t index) {
            return ends[index] - starts[index] - (index < childTimes.size() ? childTimes[index] : 0);
        });
        m_writer.putNumber(childTimes.size());
        putByName(childTimes.size(), [=](std::size_t index) { return childTimes[index]; });

        putValues(events.values);
        putSparse(events.tags, [](NameId tag) { return indexOf(tag); });
        putTexts(events.texts);
        m_writer.putNumber(events.fields.size());
        for (const std::vector<Value>& column : events.fields)
            putValues(column);
        return m_writer.compressed();
    }

private:
    template <typename Number>
    void putColumn(const Number* numbers, std::size_t count)
    {
        m_writer.putColumn(count, [numbers](std::size_t index) { return numbers[index]; });
    }

    template <typename Item, typename ToNumber>
    void putSparse(const std::vector<Item>& column, ToNumber toNumber)
    {
        m_writer.putNumber(column.size());
        std::ranges::transform(column, m_numbers.begin(), toNumber);
        putColumn(m_numbers.data(), column.size());
    }

    // More would make a chunk that cannot be read, so then each text is cut to its share.
    void putTexts(const std::vector<std::string>& texts)
    {
        constexpr std::size_t MostBytes = LargestBlob / 4 * 3;
        constexpr std::string_view Ellipsis = "…";
        std::size_t bytes = 0;
        for (const std::string& text : texts)
            bytes += text.size();
        if (bytes <= MostBytes) {
            putSparse(texts, [](const std::string& text) { return text.size(); });
            for (const std::string& text : texts)
                m_writer.putText(text);
            return;
        }
        std::vector<std::string> shorter;
        for (const std::string& text : texts) {
            std::size_t kept = MostBytes / ChunkSize - Ellipsis.size();
            const bool fits = text.size() <= MostBytes / ChunkSize;
            while (!fits && (text[kept] & 0xc0) == 0x80) // inside a character
                --kept;
            shorter.push_back(fits ? text : text.substr(0, kept).append(Ellipsis));
        }
        putTexts(shorter);
    }

    void putNames(const std::vector<NameId>& names)
    {
        m_dictionary.clear();
        for (std::size_t index = 0; index < names.size(); ++index) {
            const std::size_t name = indexOf(names[index]);
            if (name >= m_places.size()) [[unlikely]]
                m_places.resize(name + 1);
            if (m_places[name] == 0) [[unlikely]] {
                m_dictionary.push_back(name);
                m_places[name] = std::uint16_t(m_dictionary.size());
            }
            m_kinds[index] = m_places[name] - 1;
        }
        m_writer.putNumber(m_dictionary.size());
        std::size_t previous = 0;
        for (const std::size_t name : m_dictionary) {
            m_writer.putNumber(zigzag(std::int64_t(name) - std::int64_t(previous)));
            previous = name;
            m_places[name] = 0;
        }
        putColumn(m_kinds.data(), names.size());
    }

    // Spans of one name are alike, so each is stored as its excess over the least of that name.
    template <typename TimeAt>
    void putByName(std::size_t count, TimeAt timeAt)
    {
        if (count == 0)
            return;
        constexpr std::uint64_t Unseen = ~std::uint64_t{0};
        m_least.assign(m_dictionary.size(), Unseen);
        std::uint64_t* least = m_least.data();
        const std::uint16_t* kinds = m_kinds.data();
        for (std::size_t index = 0; index < count; ++index) {
            if (const auto time = std::uint64_t(timeAt(index)); time < least[kinds[index]]) [[unlikely]]
                least[kinds[index]] = time;
        }
        std::ranges::replace(m_least, Unseen, 0);
        putColumn(least, m_least.size());
        m_writer.putColumn(
            count, [=](std::size_t index) { return std::uint64_t(timeAt(index)) - least[kinds[index]]; });
    }

    void putValues(const std::vector<Value>& values)
    {
        putSparse(values, [](Value value) { return value == NoValue ? 1 : 0; });
        if (values.empty())
            return;
        const ValueCoding coding = chooseCoding(values);
        m_writer.putNumber(std::uint64_t(coding));
        std::size_t count = 0;
        Value previous = 0;
        for (Value value : values) {
            if (value == NoValue)
                continue;
            if (coding == ValueCoding::WholeReals)
                value = Value(toLevel(value));
            m_numbers[count++] =
                coding == ValueCoding::Bits ? std::uint64_t(value ^ previous) : zigzag(value - previous);
            previous = value;
        }
        putColumn(m_numbers.data(), count);
    }

    ColumnWriter m_writer;
    Numbers m_numbers;
    std::array<std::uint16_t, ChunkSize> m_kinds; // of each event: its name's place in the dictionary
    std::vector<std::size_t> m_dictionary;
    std::vector<std::uint16_t> m_places; // by name: 1 + its place in the dictionary, or 0
    std::vector<std::uint64_t> m_least;
};

class Decoder {
public:
    Events decode(ByteView bytes, std::size_t nameCount)
    {
        ColumnReader reader{bytes};
        Events events;
        const std::size_t count = reader.header().numberUpTo(ChunkSize);
        const Nanos first = unzigzag(reader.header().number());
        if (count == 0 || !AllTime.contains(first))
            throwDamaged("a block of events is empty or out of range");
        readNames(reader, events, count, nameCount);
        readTimes(reader, events, first);
        events.values = readValues(reader, count);

        events.tags.resize(readSparse(reader, count));
        for (std::size_t index = 0; index < events.tags.size(); ++index)
            events.tags[index] = toName(m_numbers[index], nameCount);
        events.texts.resize(readSparse(reader, count));
        for (std::size_t index = 0; index < events.texts.size(); ++index)
            events.texts[index] = reader.readText(m_numbers[index]);
        events.fields.resize(reader.header().numberUpTo(MostFields));
        for (std::vector<Value>& column : events.fields)
            column = readValues(reader, count);
        return events;
    }

private:
    static NameId toName(std::uint64_t number, std::size_t nameCount)
    {
        if (number >= nameCount)
            throwDamaged("an event has a name that the session lacks");
        return NameId(number);
    }

    std::size_t readSparse(ColumnReader& reader, std::size_t most)
    {
        const std::size_t count = reader.header().numberUpTo(most);
        reader.readColumn({m_numbers.data(), count});
        return count;
    }

    void readNames(ColumnReader& reader, Events& events, std::size_t count, std::size_t nameCount)
    {
        m_dictionary.resize(reader.header().numberUpTo(count));
        std::uint64_t name = 0;
        for (NameId& entry : m_dictionary) {
            name += std::uint64_t(unzigzag(reader.header().number()));
            entry = toName(name, nameCount);
        }
        reader.readColumn({m_kinds.data(), count});
        events.names.resize(count);
        const std::span dictionary{m_dictionary};
        for (std::size_t index = 0; index < count; ++index) {
            if (m_kinds[index] >= dictionary.size())
                throwDamaged("an event has a name that its block lacks");
            events.names[index] = dictionary[m_kinds[index]];
        }
    }

    static std::span<std::uint64_t> asNumbers(std::vector<Nanos>& column, std::size_t count)
    {
        column.resize(count);
        return {reinterpret_cast<std::uint64_t*>(column.data()), count};
    }

    // Returns all the numbers' bits together.
    std::uint64_t readByName(ColumnReader& reader, std::span<std::uint64_t> numbers)
    {
        if (numbers.empty())
            return 0;
        reader.readColumn({m_numbers.data(), m_dictionary.size()});
        reader.readColumn(numbers);
        std::uint64_t bits = 0;
        for (std::size_t index = 0; index < numbers.size(); ++index)
            bits |= numbers[index] += m_numbers[m_kinds[index]];
        return bits;
    }

    void readTimes(ColumnReader& reader, Events& events, Nanos first)
    {
        // Gaps are read into the starts, and self times into the ends, and then summed in place.
        const std::size_t count = events.names.size();
        reader.readColumn(asNumbers(events.starts, count).subspan(1));
        std::uint64_t bits = readByName(reader, asNumbers(events.ends, count));
        bits |= readByName(reader, asNumbers(events.childTimes, reader.header().numberUpTo(count)));
        if (bits > std::uint64_t(Forever))
            throwDamaged("an event has an impossible time");
        for (std::size_t index = 0; index < events.childTimes.size(); ++index)
            events.ends[index] += events.childTimes[index];

        std::uint64_t elapsed = 0;
        for (std::size_t index = 0; index < count; ++index) {
            bits |= std::uint64_t(events.starts[index]);
            elapsed += std::uint64_t(events.starts[index]);
            events.starts[index] = Nanos(std::uint64_t(first) + elapsed);
            elapsed += std::uint64_t(events.ends[index]);
            events.ends[index] = Nanos(std::uint64_t(first) + elapsed);
            bits |= elapsed;
        }
        if (bits > std::uint64_t(Forever) || events.ends.back() > Forever)
            throwDamaged("an event has an impossible time");
    }

    std::vector<Value> readValues(ColumnReader& reader, std::size_t most)
    {
        std::vector<Value> values(readSparse(reader, most));
        if (values.empty())
            return values;
        const auto coding = ValueCoding(reader.header().numberUpTo(std::uint64_t(ValueCoding::Bits)));
        const std::span absent{m_numbers.data(), values.size()};
        reader.readColumn({m_kinds.data(), std::size_t(std::ranges::count(absent, 0U))});
        std::uint64_t value = 0;
        for (std::size_t index = 0, next = 0; index < absent.size(); ++index) {
            if (absent[index] != 0) {
                values[index] = NoValue;
                continue;
            }
            const std::uint64_t change = m_kinds[next++];
            value = coding == ValueCoding::Bits ? value ^ change : value + std::uint64_t(unzigzag(change));
            values[index] =
                coding == ValueCoding::WholeReals ? fromLevel(double(Value(value))) : Value(value);
        }
        return values;
    }

    Numbers m_numbers;
    Numbers m_kinds;
    std::vector<NameId> m_dictionary;
};

} // namespace

Blob encodeChunk(const Events& events)
{
    thread_local const auto encoder = std::make_unique<Encoder>();
    return encoder->encode(events);
}

Events decodeChunk(ByteView bytes, std::size_t nameCount)
{
    thread_local const auto decoder = std::make_unique<Decoder>();
    return decoder->decode(bytes, nameCount);
}

} // namespace dwell
