#pragma once

#include "app/gui/base/Theme.h"
#include "core/model/Stacks.h"

namespace dwell {

enum class CodeKind { Named, Kernel, Unnamed };

// Warm for programs, blue for the kernel and grey for code without a name. The shade follows the name.
QColor codeColor(const Theme& theme, CodeKind kind, std::string_view name);
QColor functionColor(const Theme& theme, const StackTable& table, FunctionId function);

} // namespace dwell
