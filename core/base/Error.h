#pragma once

#include <stdexcept>
#include <stop_token>
#include <string>

namespace dwell {

// An operation that cannot go on. what() reads "cause; remedy".
class Error : public std::runtime_error {
public:
    Error(const std::string& cause, const std::string& remedy)
        : std::runtime_error{remedy.empty() ? cause : cause + "; " + remedy}
    {
    }
};

// The text for an errno value, starting in lower case so that it can follow a colon.
std::string describeErrno(int number);

// Unwinds work whose result nobody wants any more.
struct Cancelled : std::exception {};

inline void throwIfStopped(const std::stop_token& stop)
{
    if (stop.stop_requested())
        throw Cancelled{};
}

} // namespace dwell
