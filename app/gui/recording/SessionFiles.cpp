#include "app/gui/recording/SessionFiles.h"

#include "app/gui/base/Strings.h"
#include "app/gui/widgets/Dialogs.h"
#include "core/base/Error.h"
#include "core/base/FileDescriptor.h"
#include "core/base/Installation.h"
#include "storage/compare/RunFolders.h"

#include <QDateTime>
#include <QDir>
#include <QRegularExpression>
#include <QSettings>
#include <QStandardPaths>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/stat.h>

namespace dwell {
namespace {

constexpr auto RecentKey = "sessions/recent";
constexpr auto BaselineKey = "sessions/baseline";
constexpr auto ImportsKey = "sessions/imports";
constexpr int MostRecent = 20;

QDir recordingsFolder()
{
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/dwell/recordings";
}

QString absolute(const std::string& path)
{
    return QDir::cleanPath(QFileInfo{toQString(path)}.absoluteFilePath());
}

// Sessions by the stamps of their traces.
QVariantMap unsavedImports()
{
    QVariantMap imports = QSettings{}.value(ImportsKey).toMap();
    imports.removeIf([](QVariantMap::iterator each) {
        const QString session = each->toString();
        return !QFileInfo::exists(session) || !isUnsaved(session.toStdString());
    });
    return imports;
}

} // namespace

std::string reserveRecording(const QString& program, const char* suffix)
{
    const QDir folder = recordingsFolder();
    if (!folder.exists() && folder.mkpath(folder.path()))
        QFile::setPermissions(folder.path(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);

    const QString stem = toFileStem(program) + QDateTime::currentDateTime().toString("-yyyyMMdd-HHmmss");
    for (int number = 1;; ++number) {
        const QString path =
            folder.filePath(stem + (number > 1 ? '-' + QString::number(number) : "") + suffix);
        if (QFileInfo::exists(path))
            continue;
        const std::string output = outputPathOf(path.toStdString());
        if (FileDescriptor{open(output.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)})
            return path.toStdString();
        if (const int error = errno; error != EEXIST)
            throw Error{"cannot write to " + folder.path().toStdString() + ": " + describeErrno(error),
                        "make room there, or start Dwell with XDG_DATA_HOME set to a folder of yours"};
    }
}

bool isUnsaved(const std::string& session)
{
    // A session that the user saved into this folder has no output file.
    return QFileInfo{toQString(session)}.absoluteDir() == recordingsFolder() &&
           QFileInfo::exists(toQString(outputPathOf(session)));
}

std::string outputPathOf(const std::string& session)
{
    return session + ".output";
}

std::string progressPathOf(const std::string& session)
{
    return session + ".progress";
}

void deleteUnsaved(const std::string& session)
{
    if (!isUnsaved(session))
        return;
    if (const QString folder = toQString(session);
        folder.endsWith(RunsSuffix) && !QFileInfo{folder}.isSymLink())
        QDir{folder}.removeRecursively();
    for (const std::string& path : {session, session + "-wal", session + "-shm", outputPathOf(session)}) {
        if (const int error = unlink(path.c_str()) == 0 ? 0 : errno; error != 0 && error != ENOENT)
            throw Error{"cannot delete " + path + ": " + describeErrno(error), ""};
    }
    removeFromRecent(session);
}

QString stampOfTrace(const std::string& trace)
{
    struct stat file{};
    if (::stat(trace.c_str(), &file) != 0 || !S_ISREG(file.st_mode))
        return {};
    // Unlike the time of modification, the time of change cannot be set back.
    return toQString(fmt::format("{} {} {} {} {}.{}", version(), file.st_dev, file.st_ino, file.st_size,
                                 file.st_ctim.tv_sec, file.st_ctim.tv_nsec));
}

void rememberImport(const std::string& session, const QString& stamp)
{
    if (stamp.isEmpty())
        return;
    QVariantMap imports = unsavedImports();
    imports.remove(imports.key(absolute(session))); // the name may be that of one just deleted
    imports[stamp] = absolute(session);
    QSettings{}.setValue(ImportsKey, imports);
}

std::string earlierImportOf(const std::string& trace)
{
    return unsavedImports().value(stampOfTrace(trace)).toString().toStdString();
}

QString readOutputTail(const std::string& session)
{
    constexpr qint64 MostBytes = 64 << 10;
    constexpr qsizetype MostLines = 500;
    constexpr qsizetype LongestLine = 1000;
    QFile file{toQString(outputPathOf(session))};
    if (!isUnsaved(session) || !file.open(QIODevice::ReadOnly))
        return {};
    const qint64 start = std::max<qint64>(file.size() - MostBytes, 0);
    file.seek(start);
    const QList<QByteArray> lines = file.read(MostBytes).split('\n');

    static const QRegularExpression escapeSequence{R"(\\x1b\[[0-9;?]*[A-Za-z])",
                                                   QRegularExpression::CaseInsensitiveOption};
    QStringList shown;
    if (start > 0 || lines.size() > MostLines)
        shown.append("[earlier output is not shown]");
    for (QByteArray line : lines.last(std::min(lines.size(), MostLines))) {
        // A progress bar redraws its line after a carriage return.
        while (line.endsWith('\r'))
            line.chop(1);
        line = line.mid(line.lastIndexOf('\r') + 1).replace('\t', "    ");
        shown.append(toLine(line.left(LongestLine).toStdString()).remove(escapeSequence) +
                     (line.size() > LongestLine ? "…" : ""));
    }
    if (shown.last().isEmpty())
        shown.removeLast();
    return shown.join('\n');
}

void trimOutput(const std::string& session)
{
    constexpr off_t Kept = 64 << 20;
    const FileDescriptor file{isUnsaved(session) ? open(outputPathOf(session).c_str(), O_WRONLY | O_CLOEXEC)
                                                 : -1};
    if (const off_t size = file ? lseek(file.get(), 0, SEEK_END) : 0; size > Kept)
        fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, size - Kept);
}

QString sessionTitleOf(const std::string& path)
{
    const QFileInfo file{absolute(path)};
    const QString name =
        file.isDir() && !file.fileName().endsWith(RunsSuffix) ? file.fileName() : file.completeBaseName();
    const bool needsFolder =
        file.isDir() ? name == SideWords[BaseSide] || name == SideWords[CandidateSide] : isNamedAsRun(path);
    return toLine(
        ((needsFolder ? sessionTitleOf(file.path().toStdString()) + '/' : "") + name).toStdString());
}

std::string starredBaseline()
{
    const QString path = QSettings{}.value(BaselineKey).toString();
    return QFileInfo::exists(path) ? path.toStdString() : std::string{};
}

bool isBaseline(const std::string& path)
{
    return !path.empty() && absolute(path).toStdString() == starredBaseline();
}

void starBaseline(const std::string& path)
{
    QSettings{}.setValue(BaselineKey, path.empty() ? QString{} : absolute(path));
}

void addToRecent(const std::string& session)
{
    QStringList paths = QSettings{}.value(RecentKey).toStringList();
    paths.prepend(absolute(session));
    paths.removeDuplicates();
    QSettings{}.setValue(RecentKey, paths.mid(0, MostRecent));
}

void removeFromRecent(const std::string& session)
{
    QStringList paths = QSettings{}.value(RecentKey).toStringList();
    paths.removeAll(absolute(session));
    QSettings{}.setValue(RecentKey, paths);
}

QStringList recentSessions()
{
    QStringList paths = QSettings{}.value(RecentKey).toStringList();
    for (const QFileInfo& file :
         recordingsFolder().entryInfoList({"*.dwell", QString{"*"} + RunsSuffix}, QDir::Files | QDir::Dirs))
        paths.append(file.absoluteFilePath());
    paths.removeDuplicates();

    std::multimap<QDateTime, QString, std::greater<>> byAge;
    for (const QString& path : paths) {
        if (const QFileInfo file{path}; file.exists())
            byAge.emplace(file.lastModified(), path);
    }
    paths.clear();
    for (const auto& [time, path] : byAge)
        paths.append(path);
    return paths;
}

} // namespace dwell
