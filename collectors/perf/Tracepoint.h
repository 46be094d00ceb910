#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace dwell {

// The description of a tracepoint, as in its file "format" under tracefs.
class Tracepoint {
public:
    explicit Tracepoint(std::string format) : m_format{std::move(format)} {}

    // `name` is like "sched/sched_waking". Throws std::system_error.
    static Tracepoint load(const std::string& name);

    std::optional<std::uint64_t> id() const;
    // Where the field is in a record, if it has this size.
    std::optional<std::size_t> offsetOf(const std::string& field, std::size_t size) const;

private:
    std::string m_format;
};

} // namespace dwell
