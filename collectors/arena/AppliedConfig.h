#pragma once

#include "collectors/air/AirConfig.h"
#include "collectors/arena/Arena.h"

namespace dwell {

// Writes a configuration into an arena whose gate is still closed, over what the program defined.
class AppliedConfig {
public:
    // A process that outlives the recording can have its own settings back, so that the next one finds them.
    enum class Afterwards { Keep, Restore };

    AppliedConfig(Arena& arena, const AirConfig& config, Afterwards afterwards);
    AppliedConfig(const AppliedConfig&) = delete;
    ~AppliedConfig();

private:
    struct Replaced {
        std::uint32_t name;
        dwell_node* place;
        dwell_node node;
        std::uint8_t switches;
    };

    dwell_arena& m_header;
    std::vector<Replaced> m_replaced;
    std::optional<std::uint32_t> m_replacedPeriod;
};

} // namespace dwell
