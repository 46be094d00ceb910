#pragma once

#include "collectors/symbols/elf/ElfFile.h"

#include <functional>

namespace dwell {

// Finds the separate debug files of one module. Each is checked by its build id, or else by its checksum.
struct DebugFiles {
    std::string modulePath;
    std::shared_ptr<const FileDescriptor> root; // the process's own, which is tried before ours
    // Further paths to try for a build id, if the standard places have no source lines.
    std::function<std::vector<std::string>(const std::string&)> further;

    // The one that tells most, or null. `binary` may be null.
    std::unique_ptr<ElfFile> find(const std::string& buildId, const ElfFile* binary) const;
    // The file into which dwz moved what this one shares with others.
    std::unique_ptr<ElfFile> findShared(const ElfFile& debugFile) const;
};

} // namespace dwell
