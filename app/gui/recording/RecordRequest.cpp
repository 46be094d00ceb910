#include "app/gui/recording/RecordRequest.h"

#include "app/gui/base/Strings.h"
#include "app/gui/recording/SessionFiles.h"
#include "collectors/recorder/Placement.h"
#include "core/base/Error.h"
#include "core/base/Units.h"
#include "core/lanes/Snapshot.h"
#include "core/model/Parts.h"
#include "storage/session/Retention.h"

#include <QDir>
#include <QRegularExpression>

namespace dwell {
namespace {

bool isAssignment(const std::string& word)
{
    static const QRegularExpression assignment{R"(^[A-Za-z_]\w*=)"};
    return QString::fromStdString(word).contains(assignment);
}

std::vector<std::string> environmentOf(const RecordRequest& request)
{
    ShellLine line = splitShellLine(request.environment.toStdString());
    if (line.needsShell)
        throw Error{"the environment holds a character that a shell would interpret, such as $",
                    "put it in single quotes, or move the assignment in front of the command"};
    if (const auto wrong = std::ranges::find_if_not(line.words, isAssignment); wrong != line.words.end())
        throw Error{"the environment holds '" + *wrong + "'", "write each variable as NAME=VALUE"};
    return std::move(line.words);
}

// Names and times may hold spaces, and times a decimal comma, so each deadline is known by its unit.
void addDeadlines(std::vector<std::string>& arguments, QString typed)
{
    static const QRegularExpression first{
        R"(^([^=]+=\s*[\d.,]+\s*[^\s,;/]*(?:\s*/\s*[\d.,]+\s*[^\s,;]*)?)[\s,;]*)"};
    for (typed = typed.trimmed(); !typed.isEmpty();) {
        const QRegularExpressionMatch match = first.match(typed);
        const std::string deadline = (match.hasMatch() ? match.captured(1) : typed).toStdString();
        parseNamedDeadline(deadline);
        arguments.insert(arguments.end(), {"--deadline", deadline});
        typed.remove(0, match.hasMatch() ? match.capturedLength() : typed.size());
    }
}

void addRetention(std::vector<std::string>& arguments, const RecordRequest& request)
{
    Retention retention;
    if (const std::string keep = request.keep.trimmed().toStdString(); !keep.empty()) {
        retention.recent = parseDuration(keep);
        arguments.insert(arguments.end(), {"--keep", keep});
    }
    if (const std::string size = request.mostSize.trimmed().toStdString(); !size.empty()) {
        retention.mostBytes = parseSize(size);
        arguments.insert(arguments.end(), {"--max-size", size});
    }
    check(retention);
}

// On another machine the recorder starts in the home folder.
std::string withoutTilde(QString folder, bool isRemote)
{
    if (folder == '~' || folder.startsWith("~/"))
        folder.replace(0, 1, isRemote ? "." : QDir::homePath());
    return folder.toStdString();
}

void addMachine(std::vector<std::string>& arguments, const RecordRequest& request, const std::string& output)
{
    const Remote remote = remoteOf(request);
    if (remote.host.empty()) {
        if (request.wantsMoreDetail)
            arguments.emplace_back("--pkexec");
        return;
    }
    arguments.insert(arguments.end(), {"--host", checkedHost(remote.host)});
    if (!remote.program.empty())
        arguments.insert(arguments.end(), {"--remote-dwell", remote.program});
    if (const QString sysroot = request.sysroot.trimmed(); !sysroot.isEmpty())
        arguments.insert(arguments.end(), {"--sysroot", withoutTilde(sysroot, false)});
    if (!output.empty())
        arguments.insert(arguments.end(), {"--progress-file", progressPathOf(output)});
}

void addLaunch(std::vector<std::string>& arguments, const RecordRequest& request)
{
    if (const QString folder = request.folder.trimmed(); !folder.isEmpty())
        arguments.insert(arguments.end(), {"-C", withoutTilde(folder, !remoteOf(request).host.empty())});

    const std::string typed = request.command.trimmed().toStdString();
    ShellLine line = splitShellLine(typed);
    if (line.needsShell)
        line.words = {"sh", "-c", typed};
    const auto program = std::ranges::find_if_not(line.words, isAssignment);
    if (program == line.words.end())
        throw Error{"there is no command", "type the program and its arguments"};

    std::vector<std::string> variables = environmentOf(request);
    variables.insert(variables.end(), line.words.begin(), program);
    for (const std::string& variable : variables)
        arguments.insert(arguments.end(), {"-e", variable});
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), program, line.words.end());
}

} // namespace

void RecordRequest::addDeadline(const NamedDeadline& added)
{
    if (added.name.find('=') == std::string::npos)
        deadlines += toQString((deadlines.isEmpty() ? "" : ", ") + added.name + '=' + toText(added.deadline));
}

RecordRequest requestLike(const Snapshot& data)
{
    const SessionInfo& info = data.info();
    if (isMerged(info))
        return {};
    RecordRequest request{.command = toQString(info.command), .pid = info.attachedPid};
    if (const auto folder = info.facts.find("directory"); folder != info.facts.end())
        request.folder = toQString(folder->second);
    for (const auto& [name, deadline] : info.deadlines)
        request.addDeadline({data.name(name), deadline});
    if (request.pid && !data.catalog().processes.empty())
        request.command = toLine(data.catalog().processes.front().name);
    return request;
}

Remote remoteOf(const RecordRequest& request)
{
    const std::string host = request.host.trimmed().toStdString();
    return {host, host.empty() ? "" : request.remoteDwell.trimmed().toStdString()};
}

std::vector<std::string> recordArguments(const RecordRequest& request, const std::string& output)
{
    std::vector<std::string> arguments{"record", "--follow"};
    if (!output.empty())
        arguments.insert(arguments.end(), {"-q", "-o", escapeSessionName(output)});
    addMachine(arguments, request, output);
    if (const std::string duration = request.duration.trimmed().toStdString(); !duration.empty()) {
        if (parseDuration(duration) == 0)
            throw Error{"a recording cannot stop after no time at all",
                        "leave the field empty to stop it by hand"};
        arguments.insert(arguments.end(), {"--duration", duration});
    }
    if (!request.stacks.isEmpty())
        arguments.push_back(request.stacks.toStdString());
    addDeadlines(arguments, request.deadlines);
    addRetention(arguments, request);
    if (request.pid)
        arguments.insert(arguments.end(), {"--pid", std::to_string(*request.pid)});
    else
        addLaunch(arguments, request);
    return arguments;
}

QString programOf(const RecordRequest& request)
{
    if (request.pid)
        return request.command;
    const std::vector<std::string> words = splitShellLine(request.command.toStdString()).words;
    const auto program = std::ranges::find_if_not(words, isAssignment);
    return program == words.end() ? QString{} : QString::fromStdString(*program).section('/', -1);
}

} // namespace dwell
