#pragma once

#include "core/base/Text.h"
#include "core/model/Keys.h"
#include "storage/session/Checksums.h"

namespace dwell {

template <typename Enum>
Enum parseKey(const std::string& key)
{
    const std::optional<Enum> value = fromKey<Enum>(key);
    if (!value)
        throwDamaged("it uses the unknown word '" + toPrintable(key.substr(0, 40)) + "'");
    return *value;
}

// Reads on in a table whose ids count up from 0. The query takes the first id wanted, and
// readRow(row, id, item) fills in both.
template <typename Item, typename ReadRow>
void readNewRows(Database& database, std::int64_t& sum, const char* sql, std::vector<Item>& items,
                 ReadRow readRow)
{
    for (SummedRows row{sum, database, sql, items.size()}; row.next();) {
        std::size_t id = 0;
        readRow(row, id, items.emplace_back());
        if (id + 1 != items.size())
            throwDamaged("rows are missing from one of its tables");
    }
}

} // namespace dwell
