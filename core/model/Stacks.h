#pragma once

#include "core/model/Ids.h"

#include <optional>
#include <string>
#include <vector>

namespace dwell {

enum class ModuleKind { Program, Kernel, Jit };

// The most that was found out about a module's code.
enum class SymbolDetail {
    None,
    Exported, // the names of a stripped file's public functions only
    Names,
    Lines, // source lines and inlined functions too
};

// A program, a library, the kernel, or the code that one process generated.
struct Module {
    std::string path;    // as the process saw it, or a word such as "[vdso]"
    std::string buildId; // in hexadecimal; may be empty
    ModuleKind kind = ModuleKind::Program;
    SymbolDetail symbols = SymbolDetail::None;

    bool operator==(const Module&) const = default;
};

struct Function {
    ModuleId module = ModuleId::None;
    std::string name;    // demangled
    bool hasName = true; // if not, `name` only says where it is, like "liblzma.so.5+0x15a30"

    bool operator==(const Function&) const = default;
};

struct Frame {
    FunctionId function = FunctionId::Unknown;
    FileId file = FileId::None;
    int line = 0; // 0 if unknown

    bool operator==(const Frame&) const = default;
};

// An instruction that was running, or a call that was waiting to return.
struct Site {
    ModuleId module = ModuleId::None;
    std::optional<std::uint64_t> address; // as in the module's file, so that symbols can be added later
    bool isSpinning = false;              // in a loop that only waits
    std::vector<Frame> frames;            // its function, then those inlined into that; never empty

    bool operator==(const Site&) const = default;
};

// A stack is its innermost site on top of its caller's stack, which has a smaller id.
struct StackNode {
    StackId caller = StackId::Empty;
    SiteId site = SiteId::Unknown;

    bool operator==(const StackNode&) const = default;
};

// Every stack of a session, and what they are made of. Rows are only ever added.
struct StackTable {
    std::vector<Module> modules;
    std::vector<std::string> files;
    std::vector<Function> functions;
    std::vector<Site> sites;
    std::vector<StackNode> nodes;

    // With the rows that Ids.h names, and no others.
    static StackTable initial();
    void append(StackTable later);
    // Whether it holds all that it refers to.
    bool isSound() const;

    const Module& operator[](ModuleId id) const { return modules[indexOf(id)]; }
    const std::string& operator[](FileId id) const { return files[indexOf(id)]; }
    const Function& operator[](FunctionId id) const { return functions[indexOf(id)]; }
    const Site& operator[](SiteId id) const { return sites[indexOf(id)]; }
    const StackNode& operator[](StackId id) const { return nodes[indexOf(id)]; }

    bool operator==(const StackTable&) const = default;
};

// An event on a Samples track is a point whose value is a StackId. Its weight is the CPU time that it stands
// for, unless the track has a name: then it counts that, such as "cycles" or "samples". An imported event may
// stand for further samples, and then has the weight of them all. One from Source::Timers says whether its
// thread has stayed awake since the one before.
enum SampleField : std::size_t { WeightField, FurtherSamplesField, StayedAwakeField };

// An event on a Waits track is a span in which the thread was blocked; its value is a StackId. From
// Source::Proc it is an estimate: the stack was seen once in that span.

} // namespace dwell
