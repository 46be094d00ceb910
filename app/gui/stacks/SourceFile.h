#pragma once

#include "core/base/Time.h"

#include <QStringList>

#include <optional>

namespace dwell {

struct SourceFile {
    QString path;
    QStringList lines;  // with tabs expanded
    Nanos modified = 0; // since 1970
    bool isCut = false; // it has too many lines or bytes, and these are the first
};

// Looks at the recorded path, and then for its end under each folder, the longest end first. A session may
// name any path, so only regular files are read.
std::optional<SourceFile> findSource(const QString& recorded, const QStringList& folders);

} // namespace dwell
