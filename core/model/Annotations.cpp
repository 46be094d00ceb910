#include "core/model/Annotations.h"

#include "core/model/SelectionFacts.h"

#include <charconv>

namespace dwell {
namespace {

constexpr std::string_view NotePrefix = "note:";
constexpr std::string_view PinPrefix = "pin:";
constexpr std::array MarkerFacts{"marker:A", "marker:B"};

std::optional<Nanos> instantIn(std::string_view text)
{
    Nanos time = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), time);
    return error == std::errc{} && end == text.end() && AllTime.contains(time) ? std::optional{time}
                                                                               : std::nullopt;
}

std::map<std::string, std::string> factsWith(const SessionInfo& info, std::string_view prefix)
{
    std::map<std::string, std::string> found;
    for (auto fact = info.facts.lower_bound(std::string{prefix});
         fact != info.facts.end() && fact->first.starts_with(prefix); ++fact)
        found.insert(*fact);
    return found;
}

void setOrErase(SessionInfo& info, const std::string& fact, const std::string& value)
{
    if (value.empty())
        info.facts.erase(fact);
    else
        info.facts[fact] = value;
}

} // namespace

bool isAnnotation(std::string_view fact)
{
    return fact.starts_with(NotePrefix) || fact.starts_with(PinPrefix) ||
           fact.starts_with(SelectionFactPrefix) || std::ranges::count(MarkerFacts, fact) > 0;
}

std::map<Nanos, std::string> notesOf(const SessionInfo& info)
{
    std::map<Nanos, std::string> notes;
    for (const auto& [fact, text] : factsWith(info, NotePrefix)) {
        if (const std::optional<Nanos> time = instantIn(std::string_view{fact}.substr(NotePrefix.size())))
            notes[*time] = text;
    }
    return notes;
}

void setNote(SessionInfo& info, Nanos time, const std::string& text)
{
    setOrErase(info, std::string{NotePrefix} + std::to_string(time), text);
}

Markers markersOf(const SessionInfo& info)
{
    Markers markers;
    for (std::size_t index = 0; index < markers.size(); ++index) {
        if (const auto fact = info.facts.find(MarkerFacts[index]); fact != info.facts.end())
            markers[index] = instantIn(fact->second);
    }
    return markers;
}

void setMarkers(SessionInfo& info, const Markers& markers)
{
    for (std::size_t index = 0; index < markers.size(); ++index)
        setOrErase(info, MarkerFacts[index], markers[index] ? std::to_string(*markers[index]) : "");
}

bool isPinned(const SessionInfo& info, const std::string& name)
{
    return info.facts.contains(std::string{PinPrefix} + name);
}

bool hasPins(const SessionInfo& info)
{
    return !factsWith(info, PinPrefix).empty();
}

void setPinned(SessionInfo& info, const std::string& name, bool isPinned)
{
    setOrErase(info, std::string{PinPrefix} + name, isPinned ? "yes" : "");
}

void copyPins(const SessionInfo& from, SessionInfo& to)
{
    to.facts.merge(factsWith(from, PinPrefix));
}

} // namespace dwell
