#include "storage/export/MergeFiles.h"

#include "core/base/Error.h"
#include "storage/session/SessionReader.h"
#include "storage/writer/WritePipeline.h"

#include <filesystem>

namespace dwell {

MergeOutcome mergeFiles(const MergePlan& plan, const std::string& output, bool mayReplace)
{
    for (const std::string& path : plan.paths) {
        if (std::error_code ignored; std::filesystem::equivalent(path, output, ignored))
            throw Error{"'" + output + "' is one of the sessions to merge", "give the result another name"};
    }
    WritePipeline writer{output, mayReplace, {}, SessionWriter::Feed::Import};
    return mergeSessions(
        plan, [](const std::string& path) { return SessionReader{path}.snapshot(); }, writer);
}

} // namespace dwell
