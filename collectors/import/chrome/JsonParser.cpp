#include "collectors/import/chrome/JsonParser.h"

#include "collectors/import/TraceInput.h"
#include "core/base/Text.h"

#include <simdjson.h>

#include <algorithm>

namespace dwell {
namespace {

namespace json = simdjson::ondemand;

static_assert(TraceInput::Padding >= simdjson::SIMDJSON_PADDING);

// Tracers copy names into strings as they are, even if they are cut in the middle of a character.
std::string mended(std::string_view text)
{
    const std::string valid = toValidUtf8(text);
    std::string result;
    for (std::size_t index = 0; index < valid.size(); ++index) {
        const char letter = valid[index];
        if (letter == '\\')
            result += valid[index + 1] == 'x' ? std::string{"\\\\"} : std::string{letter, valid[++index]};
        else
            result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
    return result;
}

} // namespace

class JsonParser::Engine {
public:
    simdjson::error_code parse(std::string_view text, std::vector<JsonMember>& members,
                               std::vector<JsonMember>& arguments)
    {
        members.clear();
        arguments.clear();
        json::document document;
        SIMDJSON_TRY(
            m_parser.iterate(text.data(), text.size(), text.size() + TraceInput::Padding).get(document));
        if (!text.starts_with('[')) {
            json::object object;
            SIMDJSON_TRY(document.get_object().get(object));
            return read<true>(object, members, arguments);
        }
        json::array array;
        SIMDJSON_TRY(document.get_array().get(array));
        for (auto element : array) {
            SIMDJSON_TRY(element.error());
            // Damage can make simdjson miss the last bracket, and take a comma after the text for its own.
            if (element.value_unsafe().raw_json_token().data() >= text.data() + text.size())
                return simdjson::TAPE_ERROR;
            SIMDJSON_TRY(read(element.value_unsafe(), members.emplace_back()));
        }
        return simdjson::SUCCESS;
    }

    std::string_view mend(std::string_view text)
    {
        m_mended = mended(text).append(TraceInput::Padding, ' ');
        return {m_mended.data(), m_mended.size() - TraceInput::Padding};
    }

private:
    // Events have few and short members, so calls would cost as much as the work.
    template <bool IsOutermost>
    [[gnu::flatten]] static simdjson::error_code read(json::object& object, std::vector<JsonMember>& members,
                                                      std::vector<JsonMember>& arguments)
    {
        for (auto each : object) {
            SIMDJSON_TRY(each.error());
            json::field& field = each.value_unsafe();
            const char* first = field.key().raw();
            const char* last = first;
            while (*last != '"' && *last != '\\')
                ++last;
            std::string_view key{first, last};
            if (*last == '\\')
                SIMDJSON_TRY(field.unescaped_key().get(key));
            if (IsOutermost && key == "args" && field.value().raw_json_token().starts_with('{')) {
                json::object inner;
                SIMDJSON_TRY(field.value().get_object().get(inner));
                SIMDJSON_TRY(read<false>(inner, arguments, arguments));
            } else {
                SIMDJSON_TRY(read(field.value(), members.emplace_back(JsonMember{key})));
            }
        }
        return simdjson::SUCCESS;
    }

    [[gnu::always_inline]] static simdjson::error_code read(json::value& value, JsonMember& member)
    {
        std::string_view text = value.raw_json_token();
        if (text.starts_with('{') || text.starts_with('[')) {
            member.kind = text.front() == '{' ? JsonMember::Kind::Object : JsonMember::Kind::Array;
            SIMDJSON_TRY(simdjson::to_json_string(value).get(text));
        }
        while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ')
            text.remove_suffix(1);
        if (text.size() >= 2 && text.front() == '"') {
            member.kind = JsonMember::Kind::String;
            text = text.substr(1, text.size() - 2);
            // One with an escape that JSON lacks, such as a Windows path, stays as it is written.
            if (text.find('\\') != std::string_view::npos &&
                value.get_string().get(member.text) == simdjson::SUCCESS)
                return simdjson::SUCCESS;
        }
        member.text = text;
        return simdjson::SUCCESS;
    }

    json::parser m_parser;
    std::string m_mended;
};

JsonParser::JsonParser() : m_engine{std::make_unique<Engine>()} {}

JsonParser::~JsonParser() = default;

bool JsonParser::parse(std::string_view json)
{
    if (!(json.starts_with('{') && json.ends_with('}')) && !(json.starts_with('[') && json.ends_with(']')))
        return false;
    simdjson::error_code error = m_engine->parse(json, m_members, m_arguments);
    if (error == simdjson::UTF8_ERROR || error == simdjson::UNESCAPED_CHARS)
        error = m_engine->parse(m_engine->mend(json), m_members, m_arguments);
    return error == simdjson::SUCCESS;
}

std::string_view textOf(JsonMembers members, std::string_view key)
{
    const auto found = std::ranges::find(members, key, &JsonMember::key);
    return found == members.end() ? std::string_view{} : found->text;
}

std::string compactJson(std::string_view json)
{
    std::string compact(json.size() + simdjson::SIMDJSON_PADDING, ' ');
    std::size_t length = 0;
    if (simdjson::minify(json.data(), json.size(), compact.data(), length) != simdjson::SUCCESS)
        return std::string{json};
    compact.resize(length);
    return compact;
}

} // namespace dwell
