#include "collectors/symbols/names/FunctionNames.h"

#include "collectors/symbols/elf/Fields.h"

#include <array>
#include <csetjmp>

// Otherwise libiberty declares its own, which differs from glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace dwell {
namespace {

// The C++ demangler's own limit refuses any symbol over 1 KiB. It needs stack in proportion.
constexpr std::size_t LongestSymbol = 8 << 10;
constexpr std::size_t LongestName = 64 << 10;

// OpenMP's ._omp_fn is not among them: a parallel region is worth seeing apart.
constexpr std::array<std::string_view, 12> CloneWords = {"cold",     "isra",       "part",        "constprop",
                                                         "lto_priv", "localalias", "clone",       "llvm",
                                                         "__uniq",   "__part",     "specialized", "argprom"};

std::string withoutCloneSuffixes(std::string_view symbol)
{
    std::string name{takeUntil(symbol, '.')};
    for (bool isInClone = false; !symbol.empty();) {
        const std::string_view word = takeUntil(symbol, '.');
        const bool isNumber = !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
        isInClone = (isInClone && isNumber) || std::ranges::count(CloneWords, word) > 0;
        if (!isInClone)
            name.append(".").append(word);
    }
    return name;
}

struct Output {
    std::string text;
    std::jmp_buf tooLong;
};

// Back-references let a short symbol stand for gigabytes, and there is no other way to stop a demangler.
bool demangle(decltype(&rust_demangle_callback) demangler, const char* symbol, int options, Output& output)
{
    output.text.clear();
    if (setjmp(output.tooLong) != 0)
        return false;
    const auto append = [](const char* text, std::size_t size, void* opaque) {
        auto& target = *static_cast<Output*>(opaque);
        if (target.text.append(text, size).size() > LongestName)
            std::longjmp(target.tooLong, 1);
    };
    return demangler(symbol, options, append, &output) != 0;
}

} // namespace

std::string functionNameOf(std::string_view symbol)
{
    // glibc's mark on its internal aliases.
    if (constexpr std::string_view Internal = "__GI_"; symbol.starts_with(Internal))
        symbol.remove_prefix(Internal.size());
    std::string name = withoutCloneSuffixes(symbol);
    if (name.size() > LongestSymbol || !(name.starts_with("_Z") || name.starts_with("_R")))
        return name;

    // Rust goes first, since its older symbols are valid C++ ones.
    Output output;
    if (demangle(rust_demangle_callback, name.c_str(), DMGL_NO_OPTS, output))
        return output.text;
    const std::size_t suffix = std::min(name.find('.'), name.size());
    if (demangle(cplus_demangle_v3_callback, name.substr(0, suffix).c_str(), DMGL_NO_RECURSE_LIMIT, output))
        return output.text + name.substr(suffix);
    return name;
}

} // namespace dwell
