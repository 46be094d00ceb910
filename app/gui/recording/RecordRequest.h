#pragma once

#include "collectors/remote/Remote.h"
#include "core/base/ShellLine.h"

#include <QString>

#include <optional>
#include <string>
#include <vector>

namespace dwell {

struct NamedDeadline;

// What to record, as the user typed it.
struct RecordRequest {
    QString command;
    QString folder;
    QString environment;
    QString duration;
    QString stacks; // an option of `dwell record`, or empty for the default
    QString deadlines;
    QString keep;
    QString mostSize;

    std::optional<int> pid; // attaches; `command` is then only the process's name

    QString host; // empty for this machine
    QString remoteDwell;
    QString sysroot;
    bool wantsMoreDetail = false;

    QString view; // the title of the one to open on

    // The last one for a name counts. A name with = in it cannot be given, and is left out.
    void addDeadline(const NamedDeadline& added);
};

class Snapshot;

// What would record the like of a session, to show before it is run. Empty for a merged one.
RecordRequest requestLike(const Snapshot& data);

Remote remoteOf(const RecordRequest& request);

// The words after `dwell`. Throws Error for a field that makes no sense. A command with pipes, redirections,
// variables or wildcards is given to `sh -c`.
std::vector<std::string> recordArguments(const RecordRequest& request, const std::string& output);

// "xz" for "LANG=C /usr/bin/xz -k".
QString programOf(const RecordRequest& request);

} // namespace dwell
