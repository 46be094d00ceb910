#include "core/model/FunctionNames.h"

#include <algorithm>
#include <array>

namespace dwell {
namespace {

constexpr std::string_view FoldedArguments = "<…>";

bool isWordLetter(char letter)
{
    return letter == '_' || (letter >= '0' && letter <= '9') ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

// One past the bracket that closes the one at the start, or npos.
std::size_t lengthOfBrackets(std::string_view text)
{
    // In "<(a>b)>" and "<&X::operator->>", not every angle is a bracket.
    const bool isAngle = text.front() == '<';
    int angles = 0;
    int parentheses = 0;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char letter = text[index];
        parentheses += int(letter == '(') - int(letter == ')');
        if (isAngle && parentheses == 0 && !text.substr(0, index).ends_with("operator"))
            angles += int(letter == '<') - int(letter == '>' && text[index - 1] != '-');
        if (angles == 0 && parentheses == 0)
            return index + 1;
    }
    return std::string_view::npos;
}

// Of "operator<<", "operator()" or "operator new[]" at the start; 0 if there is none.
std::size_t lengthOfOperator(std::string_view text)
{
    constexpr std::string_view Word = "operator";
    if (!text.starts_with(Word) || text.size() == Word.size() || isWordLetter(text[Word.size()]))
        return 0;
    const std::string_view rest = text.substr(Word.size());
    if (rest.starts_with("()"))
        return Word.size() + 2;
    if (rest.starts_with(' '))
        return std::min(text.find_first_of("(<"), text.size());
    const std::size_t signs = std::min(rest.find_first_not_of("+-*/%^&|~!=<>,[]"), rest.size());
    // In "operator==<int>" the last sign opens the arguments.
    const bool opensArguments = signs > 1 && signs < rest.size() && rest[signs - 1] == '<' &&
                                rest[signs] != '(' && rest[signs] != ' ';
    return Word.size() + signs - std::size_t(opensArguments);
}

std::string_view withoutQualifiers(std::string_view text)
{
    for (const std::string_view qualifier : {" const", " volatile", " &&", " &"}) {
        if (text.starts_with(qualifier))
            text.remove_prefix(qualifier.size());
    }
    return text;
}

std::string shorten(std::string_view name, std::string_view arguments)
{
    std::string result;
    std::size_t nameStart = 0; // after the return type, which only templates spell out
    bool isTemplate = false;
    int depth = 0; // of the brackets that are kept
    for (std::string_view rest = name; !rest.empty();) {
        const bool followsWord = !result.empty() && isWordLetter(result.back());
        std::size_t length = followsWord ? 0 : lengthOfOperator(rest);
        const bool isOperator = length > 0;
        const bool isTag = rest.starts_with("[abi:");
        length = isTag ? std::min(rest.find(']'), rest.size() - 1) + 1 : std::max<std::size_t>(length, 1);
        const char letter = rest.front();
        if (letter == ' ' && depth == 0 && !isTemplate)
            nameStart = result.size() + 1;
        depth += int(letter == '(' || letter == '<' || letter == '[') -
                 int(letter == ')' || letter == '>' || letter == ']');
        depth -= int(isTag);
        result += rest.substr(0, isTag ? 0 : length);
        rest.remove_prefix(length);
        if (!isOperator && !isTag && !isWordLetter(letter))
            continue;

        if (isOperator && rest.starts_with(" <"))
            rest.remove_prefix(1);
        const bool hasArguments = rest.starts_with('<');
        if (hasArguments) {
            length = lengthOfBrackets(rest);
            if (length == std::string_view::npos)
                return std::string{name};
            result += arguments;
            rest.remove_prefix(length);
        }
        if (rest.starts_with('(')) {
            length = lengthOfBrackets(rest);
            if (length == std::string_view::npos)
                return std::string{name};
            rest = withoutQualifiers(rest.substr(length));
            isTemplate = isTemplate || (hasArguments && depth == 0);
        }
    }
    return isTemplate ? result.substr(nameStart) : result;
}

// What a std::function calls is mostly inlined into this handler, whose arguments alone then tell what runs.
std::string_view withoutFunctionHandler(std::string_view name)
{
    constexpr std::string_view Handler = "std::_Function_handler";
    const std::size_t end = name.rfind(">::_M_invoke");
    if (!name.starts_with(Handler) || end == std::string_view::npos || !name.substr(0, end).ends_with('}'))
        return name;
    int depth = 0;
    for (std::size_t index = Handler.size() + 1; index < end; ++index) {
        depth +=
            int(name[index] == '(' || name[index] == '<') - int(name[index] == ')' || name[index] == '>');
        if (depth == 0 && name.substr(index).starts_with(", "))
            return name.substr(index + 2, end - index - 2);
    }
    return name;
}

} // namespace

std::string shortNameOf(std::string_view name)
{
    constexpr std::string_view Anonymous = "(anonymous namespace)::";
    std::string shortened = shorten(withoutFunctionHandler(name), FoldedArguments);
    for (std::size_t place = 0; (place = shortened.find(Anonymous, place)) != std::string::npos;)
        shortened.erase(place, Anonymous.size());
    return shortened;
}

std::vector<FunctionId> functionsNamed(const StackTable& table, std::string_view typed)
{
    const std::string bare = shorten(typed, "");
    const auto distanceOf = [&](std::string_view name) {
        if (name == typed)
            return 0;
        if (const std::size_t at = name.find(typed); at != std::string_view::npos &&
                                                     (at == 0 || name[at - 1] == ' ') &&
                                                     name.substr(at + typed.size()).starts_with('('))
            return 1;
        const std::string other = shorten(withoutFunctionHandler(name), "");
        return other == bare ? 2 : other.ends_with("::" + bare) ? 3 : 4;
    };
    std::vector<FunctionId> best;
    int least = 3;
    for (std::size_t index = 0; index < table.functions.size(); ++index) {
        const int distance = distanceOf(table.functions[index].name);
        if (distance < least)
            best.clear();
        if (distance <= least)
            best.push_back(FunctionId(index));
        least = std::min(least, distance);
    }
    return best;
}

std::string baseNameOf(std::string_view path)
{
    return std::string{path.substr(path.rfind('/') + 1)};
}

std::string moduleNameOf(const StackTable& table, FunctionId function)
{
    return baseNameOf(table[table[function].module].path);
}

bool isAgent(const Module& module)
{
    return module.path.ends_with("/libdwell-agent.so");
}

// No package has the symbols of the kernel's pseudo-files under that name, and the agent is not the user's.
bool wantsDebugFile(const Module& module)
{
    return module.symbols != SymbolDetail::Lines && !module.path.starts_with('[') && !isAgent(module);
}

bool isLibraryCode(const StackTable& table, FunctionId function)
{
    static constexpr auto Modules = std::to_array<std::string_view>(
        {"[vdso]", "libc.so", "libpthread.so", "libstdc++.so", "libgomp", "libomp", "libiomp", "libdwell"});
    static constexpr auto Names = std::to_array<std::string_view>({"std::", "__gnu_cxx::", "__gthread_"});
    const std::string module = moduleNameOf(table, function);
    const std::string name = shortNameOf(table[function].name);
    return function == FunctionId::Truncated || table[table[function].module].kind == ModuleKind::Kernel ||
           std::ranges::any_of(Modules,
                               [&](std::string_view prefix) { return module.starts_with(prefix); }) ||
           std::ranges::any_of(Names, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool isUsersCode(const StackTable& table, FunctionId function)
{
    return function != FunctionId::Unknown && !isLibraryCode(table, function) && !isStartUp(table, function);
}

bool isStartUp(const StackTable& table, FunctionId function)
{
    static constexpr auto Names = std::to_array<std::string_view>(
        {"_start", "clone", "clone3", "__clone", "__clone3", "__GI___clone", "__GI___clone3", "thread_start",
         "start_thread", "execute_native_thread_routine"});
    static constexpr auto Prefixes =
        std::to_array<std::string_view>({"__libc_start_", "libc_start_main", "std::thread::_",
                                         "std::__invoke", "std::__1::__thread_proxy", "std::rt::lang_start"});
    static constexpr auto Runtimes =
        std::to_array<std::string_view>({"libc.so", "libpthread.so", "libstdc++.so", "ld-musl"});
    const bool hasName = table[function].hasName;
    const std::string name = hasName ? shortNameOf(table[function].name) : moduleNameOf(table, function);
    const auto begins = [&](std::string_view prefix) { return name.starts_with(prefix); };
    return hasName ? std::ranges::count(Names, name) > 0 || std::ranges::any_of(Prefixes, begins)
                   : std::ranges::any_of(Runtimes, begins);
}

} // namespace dwell
