#pragma once

#include "core/model/Stacks.h"

namespace dwell {

// Without return type, parameters and unnamed namespaces, and with template arguments folded:
// "void std::vector<int>::assign<char*>(char*, char*)" becomes "std::vector<…>::assign<…>".
std::string shortNameOf(std::string_view name);

// The functions that fit a typed name best: in full, or else without parameters, or else without template
// arguments, or else without their outer namespaces and classes too.
std::vector<FunctionId> functionsNamed(const StackTable& table, std::string_view typed);

std::string baseNameOf(std::string_view path);

// The base name of its module's file. Empty if it has none.
std::string moduleNameOf(const StackTable& table, FunctionId function);

// Whether it is the library that Dwell preloads.
bool isAgent(const Module& module);
// Whether a user could tell more about its code by finding a file.
bool wantsDebugFile(const Module& module);
// Whether it belongs to the kernel, or to the C, C++ or OpenMP runtime.
bool isLibraryCode(const StackTable& table, FunctionId function);
// Whether it is known, and neither that nor start-up code.
bool isUsersCode(const StackTable& table, FunctionId function);

// Whether, at the base of a stack, it is only part of how every program or thread starts.
bool isStartUp(const StackTable& table, FunctionId function);

} // namespace dwell
