#include "storage/codec/Bytes.h"
#include "tests/fuzz/Targets.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/varint.hpp>

#include <array>
#include <cstring>

namespace dwell::fuzz {
namespace {

std::uint64_t extremeNumber(Random& random)
{
    constexpr std::array Bits{0, 1, 3, 7, 8, 12, 13, 15, 16, 20, 24, 30, 31, 32, 53, 60, 61, 62, 63};
    const std::uint64_t number = (std::uint64_t{1} << Bits[random() % Bits.size()]) + random() % 3 - 1;
    return random() % 4 == 0 ? 0 - number : number;
}

std::string varintOf(std::uint64_t number)
{
    Blob bytes;
    putNumber(bytes, number);
    return {bytes.begin(), bytes.end()};
}

struct WireField {
    std::uint32_t key = 0;
    std::string value; // without its length
};

// None unless all of it is a message.
std::vector<WireField> wireFieldsOf(const std::string& message)
{
    std::vector<WireField> fields;
    try {
        for (protozero::pbf_reader reader{message}; reader.next();) {
            WireField& field = fields.emplace_back(WireField{reader.tag_and_type()});
            const protozero::data_view rest = reader.data();
            if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
                field.value = reader.get_bytes();
            } else {
                reader.skip();
                field.value.assign(rest.data(), rest.size() - reader.length());
            }
        }
    } catch (const protozero::exception&) {
        return {};
    }
    return fields;
}

} // namespace

void mutateDecimal(std::string& input, Random& random)
{
    constexpr const char* Digits = "0123456789";
    constexpr std::array Odd{"1e308", "1e-320", "nan", "inf", "1e19", "2305843009", "9223372036", "0.5"};
    const std::size_t digit = input.find_first_of(Digits, random() % (input.size() + 1));
    if (digit == std::string::npos)
        return;
    const std::size_t first = input.find_last_not_of(Digits, digit) + 1;
    const std::size_t length = input.find_first_not_of(Digits, digit) - first;
    const auto number = std::int64_t(extremeNumber(random));
    input.replace(first, length,
                  random() % 5 == 0 ? Odd[random() % Odd.size()]
                                    : std::to_string(random() % 4 == 0 ? number / 1000 : number));
}

void mutateWord(std::string& input, Random& random)
{
    const std::uint64_t number = extremeNumber(random);
    const std::size_t width = random() % 2 == 0 ? 4 : 8;
    if (input.size() >= width)
        std::memcpy(&input[random() % (input.size() - width + 1)], &number, width);
    if (random() % 4 == 0)
        mutateDecimal(input, random);
}

void mutateVarint(std::string& input, Random& random)
{
    input.replace(random() % (input.size() + 1), 1, varintOf(extremeNumber(random)));
}

void mutateProtobuf(std::string& input, Random& random)
{
    constexpr std::uint32_t Varint = 0;
    constexpr std::uint32_t Bytes = 2;
    std::vector<WireField> fields = wireFieldsOf(input);
    if (fields.empty()) {
        (random() % 2 == 0 ? mutateVarint : mutateDecimal)(input, random);
        return;
    }
    const auto anyField = [&] { return fields.begin() + std::ptrdiff_t(random() % fields.size()); };
    const auto field = anyField();
    const std::uint32_t type = field->key % 8;
    const auto smallKey = std::uint32_t(1 + random() % (random() % 2 == 0 ? 16 : 100)) * 8;
    const std::string number = varintOf(random() % 2 == 0 ? extremeNumber(random) : random() % 16);
    switch (random() % 20) {
    case 0: fields.erase(field); break;
    case 1: fields.insert(anyField(), WireField{*field}); break;
    case 2: field->key = smallKey + type; break;
    case 3: fields.insert(field, {smallKey + Varint, number}); break;
    default:
        if (type == Varint)
            field->value = number;
        else
            (type == Bytes ? mutateProtobuf : mutateWord)(field->value, random);
    }
    input.clear();
    for (const auto& [key, value] : fields)
        input += varintOf(key) + (key % 8 == Bytes ? varintOf(value.size()) : "") + value;
}

} // namespace dwell::fuzz
