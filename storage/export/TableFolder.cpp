#include "storage/export/TableFolder.h"

#include "core/analyses/Analyses.h"
#include "storage/export/TableFormats.h"
#include "storage/session/StagedFile.h"

namespace dwell {

void writeCsvFolder(const Snapshot& session, const Selection& selection, const std::string& folder,
                    const std::stop_token& stop)
{
    const Snapshot data = session.withMemo();
    makeFolder(folder);
    Table caveats{{{"table", "Table"}, {"note", "Note"}}};
    for (const Analysis& analysis : analyses()) {
        const Table table = analysis.run(data.afresh(), selection, stop);
        writeExport(folder + "/" + std::string{analysis.name} + ".csv", toCsv(table));
        for (const std::string& note : table.notes)
            caveats.rows.push_back({{std::string{analysis.name}, note}});
    }
    writeExport(folder + "/caveats.csv", toCsv(caveats));
}

} // namespace dwell
