#include "core/analyses/Analyses.h"

#include "core/base/Error.h"

#include <array>

namespace dwell {

std::span<const Analysis> analyses()
{
    static constexpr auto all = std::to_array<Analysis>({
#define DWELL_ANALYSIS(name, description, function) {name, description, function},
#include "core/analyses/Analyses.def"
#undef DWELL_ANALYSIS
    });
    return all;
}

const Analysis& findAnalysis(std::string_view name)
{
    std::string names;
    for (const Analysis& analysis : analyses()) {
        if (analysis.name == name)
            return analysis;
        names += (names.empty() ? "" : ", ") + std::string{analysis.name};
    }
    throw Error{"there is no table named '" + std::string{name} + "'", "choose one of " + names};
}

} // namespace dwell
