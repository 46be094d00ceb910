#include "app/gui/stacks/SourceFile.h"

#include <QDateTime>
#include <QDir>
#include <QTextStream>

namespace dwell {
namespace {

constexpr qint64 LargestSource = 64 << 20;
constexpr qsizetype MostSourceLines = 1'000'000;

QString withoutTabs(QString line)
{
    constexpr qsizetype TabWidth = 4;
    constexpr qsizetype LongestLine = 500;
    line.truncate(LongestLine);
    for (qsizetype at = line.indexOf('\t'); at >= 0; at = line.indexOf('\t', at))
        line.replace(at, 1, QString{TabWidth - at % TabWidth, ' '});
    return line;
}

std::optional<SourceFile> readSource(const QString& path)
{
    // Files under /proc have no size, and reading some of them never ends.
    const QFileInfo info{path};
    QFile file{path};
    if (!info.isFile() || info.size() == 0 || !file.open(QIODevice::ReadOnly))
        return std::nullopt;
    SourceFile source{path, {}, info.lastModified().toMSecsSinceEpoch() * Millisecond};
    QTextStream text{file.read(std::min(info.size(), LargestSource))};
    for (QString line; source.lines.size() < MostSourceLines && text.readLineInto(&line);)
        source.lines.append(withoutTabs(line));
    source.isCut = !text.atEnd() || info.size() > LargestSource;
    return source;
}

} // namespace

std::optional<SourceFile> findSource(const QString& recorded, const QStringList& folders)
{
    QStringList parts = QDir::cleanPath(recorded).split('/', Qt::SkipEmptyParts);
    parts.removeAll("..");
    if (QDir::isAbsolutePath(recorded)) {
        if (std::optional<SourceFile> source = readSource(recorded))
            return source;
    }
    for (; !parts.isEmpty(); parts.removeFirst()) {
        for (const QString& folder : folders) {
            if (std::optional<SourceFile> source = readSource(folder + '/' + parts.join('/')))
                return source;
        }
    }
    return std::nullopt;
}

} // namespace dwell
