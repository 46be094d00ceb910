// The options that several commands have.
#include "app/cli/options/Options.h"

#include "core/base/Error.h"

namespace dwell {

namespace {

Deadline parseSelectedDeadline(const std::string& text)
{
    if (text.find('=') != std::string::npos)
        throw Error{"--deadline takes a name only when recording",
                    "here, write it like --zone slot --deadline 1ms"};
    return parseDeadline(text);
}

} // namespace

void addText(CLI::App& command, const std::string& name, std::optional<std::string>& target,
             const std::string& description)
{
    addParsed(command, name, target, std::identity{}, "NAME", description);
}

void addSelection(CLI::App& command, SelectionRequest& selection)
{
    addParsed(command, "--from", selection.from, parseDuration, "TIME",
              "Start this long after the session does, like 1.5s");
    addParsed(command, "--to", selection.to, parseDuration, "TIME", "End this long after the session starts");
    command.add_option("--thread", selection.threads, "Only this thread; may be repeated")
        ->type_name("NAME|TID")
        ->allow_extra_args(false);
    command.add_option("--rank", selection.ranks, "Only this rank of a merged session; may be repeated")
        ->type_name("N")
        ->allow_extra_args(false);
    addText(command, "--zone", selection.zone, "Only zones, frames, requests or metric nodes of this name");
    addText(command, "--tag", selection.tag, "Only zones with this tag, and those inside them");
    addParsed(command, "--deadline", selection.deadline, parseSelectedDeadline, "TIME",
              "In place of the session's, like 1ms, or with a period 800us/1ms");
    CLI::Option* late = command.add_flag_callback(
        "--late", [&] { selection.timeliness = Timeliness::Late; }, "Only spans that miss their deadline");
    command
        .add_flag_callback(
            "--on-time", [&] { selection.timeliness = Timeliness::OnTime; }, "Only spans that meet it")
        ->excludes(late);
    addText(command, "--function", selection.function,
            "The function to mark, or to list callers, callees or lines of");
}

void addFormat(CLI::App& command, std::string& format)
{
    command.add_option("--format", format, "Text is for people; CSV and JSON carry raw numbers")
        ->transform(CLI::IsMember({"text", "csv", "json"}, CLI::ignore_case))
        ->type_name("");
}

} // namespace dwell
