#include "core/model/Events.h"

namespace dwell {
namespace {

template <typename Item>
void appendColumn(std::vector<Item>& column, std::size_t size, const std::vector<Item>& later,
                  const Item& absent = {})
{
    if (later.empty())
        return;
    column.resize(size, absent);
    column.insert(column.end(), later.begin(), later.end());
}

} // namespace

void Events::append(const Event& event, std::string_view text)
{
    append({{event.start},
            {event.end},
            {event.name},
            {event.childTime},
            {event.value},
            {event.tag},
            {std::string{text}}});
}

void Events::truncate(std::size_t count)
{
    const auto cut = [count](auto&... columns) { (columns.resize(std::min(columns.size(), count)), ...); };
    cut(starts, ends, names, childTimes, values, tags, texts);
    std::ranges::for_each(fields, cut);
}

void Events::append(const Events& later)
{
    const std::size_t before = size();
    appendColumn(starts, before, later.starts);
    appendColumn(ends, before, later.ends);
    appendColumn(names, before, later.names);
    appendColumn(childTimes, before, later.childTimes);
    appendColumn(values, before, later.values, NoValue);
    appendColumn(tags, before, later.tags);
    appendColumn(texts, before, later.texts);
    fields.resize(std::max(fields.size(), later.fields.size()));
    for (std::size_t column = 0; column < later.fields.size(); ++column)
        appendColumn(fields[column], before, later.fields[column]);
}

std::size_t Events::byteSize() const
{
    std::size_t bytes = sizeof(Events) + texts.capacity() * sizeof(std::string) +
                        (starts.capacity() + ends.capacity() + childTimes.capacity()) * sizeof(Nanos) +
                        values.capacity() * sizeof(Value) +
                        (names.capacity() + tags.capacity()) * sizeof(NameId);
    for (const std::string& each : texts)
        bytes += each.size();
    for (const std::vector<Value>& column : fields)
        bytes += column.capacity() * sizeof(Value);
    return bytes;
}

} // namespace dwell
