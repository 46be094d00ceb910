#include "app/gui/workspace/SelectionJson.h"

#include "app/gui/base/Strings.h"
#include "core/model/Stacks.h"

#include <QJsonArray>

namespace dwell {
namespace {

std::optional<FunctionId> functionIn(const Snapshot& data, const QJsonObject& json)
{
    if (!json["function"].isString())
        return std::nullopt;
    const auto table = data.stacks();
    const std::string name = json["function"].toString().toStdString();
    // Several may have the name. The id tells them apart for as long as it holds.
    const auto id = std::size_t(json["function_id"].toInteger(-1));
    if (id < table->functions.size() && table->functions[id].name == name)
        return FunctionId(id);
    const auto found = std::ranges::find(table->functions, name, &Function::name);
    return found == table->functions.end() ? std::nullopt
                                           : std::optional{FunctionId(found - table->functions.begin())};
}

} // namespace

QJsonValue toJson(std::optional<TimeRange> range)
{
    return range ? QJsonValue{QJsonArray{qint64{range->begin}, qint64{range->end}}} : QJsonValue::Undefined;
}

std::optional<TimeRange> rangeIn(const QJsonValue& json)
{
    const TimeRange range{json[0].toInteger(), json[1].toInteger()};
    return range.begin < range.end && AllTime.contains(range) ? std::optional{range} : std::nullopt;
}

QJsonObject toJson(const Snapshot& data, const Selection& selection)
{
    QJsonObject json;
    json.insert("range_ns", toJson(selection.range));
    json.insert("durations_ns", toJson(selection.durations));
    QJsonArray threads;
    for (const ThreadId thread : selection.threads)
        threads.append(qint64(indexOf(thread)));
    if (!threads.isEmpty())
        json["thread_ids"] = threads;
    for (const auto& [key, name] : {std::pair{"zone", selection.zone}, {"tag", selection.tag}}) {
        if (name && indexOf(*name) < data.catalog().names.size())
            json[key] = toQString(data.name(*name));
    }
    if (selection.deadline)
        json["deadline_ns"] = qint64{selection.deadline->limit};
    if (selection.deadline && selection.deadline->period)
        json["period_ns"] = qint64{*selection.deadline->period};
    if (selection.timeliness)
        json["late"] = selection.timeliness == Timeliness::Late;
    if (selection.function && indexOf(*selection.function) < data.stacks()->functions.size()) {
        json["function"] = toQString((*data.stacks())[*selection.function].name);
        json["function_id"] = qint64(indexOf(*selection.function));
    }
    return json;
}

Selection selectionIn(const Snapshot& data, const QJsonObject& json)
{
    const auto nameAt = [&](const char* key) {
        return json[key].isString() ? data.findName(json[key].toString().toStdString()) : std::nullopt;
    };
    Selection selection{.range = rangeIn(json["range_ns"]),
                        .zone = nameAt("zone"),
                        .tag = nameAt("tag"),
                        .durations = rangeIn(json["durations_ns"]),
                        .function = functionIn(data, json)};
    for (const QJsonValueConstRef thread : json["thread_ids"].toArray()) {
        if (const auto index = std::size_t(thread.toInteger(-1)); index < data.catalog().threads.size())
            selection.threads.push_back(ThreadId(index));
    }
    Deadline deadline{json["deadline_ns"].toInteger()};
    if (json.contains("period_ns"))
        deadline.period = json["period_ns"].toInteger();
    if (deadline.isSound())
        selection.deadline = deadline;
    if (json["late"].isBool())
        selection.timeliness = json["late"].toBool() ? Timeliness::Late : Timeliness::OnTime;
    return selection;
}

} // namespace dwell
