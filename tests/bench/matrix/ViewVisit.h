#pragma once

#include <string>

namespace dwell::bench {

inline constexpr const char* VisitOption = "--visit";

// Opens the session in a window and uses the view: each of its tabs, sorting, zooming and selecting a zone.
// Prints, with tabs between them: the seconds until it first showed all of its answers, those for which
// building the views held up input, the longest that anything else did, and what that was.
void visitView(const std::string& title, const std::string& session);

} // namespace dwell::bench
