#include "collectors/symbols/KernelCode.h"
#include "collectors/symbols/elf/Instructions.h"
#include "collectors/symbols/names/FunctionNames.h"
#include "collectors/symbols/names/ModuleSymbols.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Workshop.h"

#include <QTest>

#include <random>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

using namespace dwell;
using namespace dwell::test;

namespace {

const QByteArray Inlining = R"(
volatile int sink;
#define INSIDE inline __attribute__((always_inline))
namespace radio {
template <typename Item> struct Filter {
    INSIDE void tap(Item value) { sink = value * 3; }
    __attribute__((noinline)) void run(int count) { for (int i = 0; i < count; ++i) tap(i); }
};
namespace { INSIDE void quiet() { sink = 5; sink = 6; } }
static INSIDE void both(int count)
{
    quiet();
    Filter<int>{}.tap(count);
}
}
int main(int count, char**)
{
    const auto local = [](int value) __attribute__((noinline)) { radio::both(value); };
    radio::both(count);
    radio::Filter<int>{}.run(count);
    local(count);
    if (count > 7)
        __builtin_abort();
})";

const QByteArray Library = R"(
volatile int sink;
int puts(const char*);
int shown(void) { return sink; }
static inline __attribute__((always_inline)) void within(void) { sink = 3; }
__attribute__((visibility("hidden"), noipa)) void HIDDEN(void) { within(); sink = 4; puts("a"); sink = 5; }
void last(void) { HIDDEN(); sink = 6; })";

// A .so whose addresses are its offsets, and whose hidden function has this name.
void buildLibrary(const Workshop& shop, const QString& file, const QString& name, const QString& flags = "-g")
{
    shop.write("library.c", Library);
    shop.shell(QString{"gcc -O2 -shared -fPIC -DHIDDEN=%1 -o %2 library.c %3"}.arg(name, file, flags));
}

ModuleSymbols symbolsOf(const QString& path)
{
    auto file = ElfFile::open(openRegularFile(path.toStdString()));
    const std::string buildId = file ? file->buildId() : "";
    return {std::move(file), buildId, {path.toStdString()}};
}

QString namesAt(ModuleSymbols& symbols, std::uint64_t address)
{
    QStringList names;
    for (const SourceFrame& frame : symbols.describe(address).frames)
        names << QString::fromStdString(frame.function);
    return names.join(';');
}

QString namesAt(const QString& path, std::uint64_t address)
{
    ModuleSymbols symbols = symbolsOf(path);
    return namesAt(symbols, address);
}

// Each instruction's address and text.
std::map<std::uint64_t, QString> disassemble(const Workshop& shop, const QString& arguments)
{
    std::map<std::uint64_t, QString> listing;
    for (const QString& line : shop.shell("objdump -dz --no-show-raw-insn " + arguments).split('\n')) {
        if (const qsizetype colon = line.indexOf(":\t"); colon > 0)
            listing[line.left(colon).trimmed().toULongLong(nullptr, 16)] = line.mid(colon + 2);
    }
    return listing;
}

const link_map& libc()
{
    link_map* library = nullptr;
    ::dlinfo(::dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD), RTLD_DI_LINKMAP, static_cast<void*>(&library));
    return *library;
}

void addCall(StackResolver& resolver, int pid, std::uint64_t address)
{
    RawStack stack;
    stack.registers.setPc(address);
    QVERIFY(resolver.addStack(0, pid, stack));
}

QString innermostOf(const Resolved& resolved, std::size_t index)
{
    return resolved.namesOf(index).section(';', -1);
}

constexpr std::uint64_t LibraryBase = 0x7f0000000000;

} // namespace

class SymbolsTest : public QObject {
    Q_OBJECT

private slots:
    void namesFunctionsAsTheirAuthorsDo()
    {
        const std::string deep(2000, 'x');
        for (const auto& [symbol, name] : std::initializer_list<std::pair<std::string, std::string>>{
                 {"parse.isra.0.cold", "parse"},
                 {"_ZN5radio6FilterIiE3runEi.constprop.0.part.12", "radio::Filter<int>::run"},
                 {"_ZL4stepPd._omp_fn.1.cold", "step._omp_fn.1"},
                 {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.1234", "core::fmt::write"},
                 {"_ZN31_$LT$app..Pool$u20$as$u20$A$GT$3get17h0123456789abcdefE", "<app::Pool as A>::get"},
                 {"_RNvNtCs1234_3app4pool5drain", "app::pool::drain"},
                 {"_ZN2000" + deep + "1fEv", deep + "::f"},
                 {"runtime.mallocgc", "runtime.mallocgc"},
                 {"_Zbroken", "_Zbroken"}})
            QCOMPARE(functionNameOf(symbol).c_str(), name.c_str());
    }

    void agreesWithAddr2line_data()
    {
        QTest::addColumn<QString>("command");
        QTest::newRow("DWARF 5") << "g++ -O2 -g -o program inlining.cpp";
        QTest::newRow("DWARF 4, compressed") << "g++ -O1 -gdwarf-4 -gz -no-pie -o program inlining.cpp";
        QTest::newRow("no aranges")
            << "g++ -O2 -g -o program inlining.cpp; objcopy -R .debug_aranges program";
    }

    void agreesWithAddr2line()
    {
        QFETCH(QString, command);
        const Workshop shop;
        shop.write("inlining.cpp", Inlining);
        shop.shell(command);
        ModuleSymbols symbols = symbolsOf(shop.path("program"));
        QCOMPARE(symbols.detail(), SymbolDetail::Lines);
        QStringList addresses;
        QStringList places;
        QSet<QString> chains;
        for (const auto& [address, text] : disassemble(shop, "-j .text program")) {
            const QString chain = namesAt(symbols, address);
            if (!chain.contains("main") && !chain.contains("radio"))
                continue;
            chains << chain;
            addresses << QString::number(address, 16);
            for (const qsizetype first = places.size();
                 const SourceFrame& frame : symbols.describe(address).frames)
                places.insert(first, QString{"%1:%2"}.arg(frame.file.c_str()).arg(frame.line));
        }
        QCOMPARE(places, shop.shell("addr2line -ie program " + addresses.join(' ') + " | cut -d' ' -f1")
                             .split('\n', Qt::SkipEmptyParts));
        for (const char* chain :
             {"main;radio::both;radio::(anonymous namespace)::quiet",
              "main;radio::both;radio::Filter<int>::tap", "radio::Filter<int>::run;radio::Filter<int>::tap",
              "main::{lambda(int)#1}::operator();radio::both;radio::Filter<int>::tap"})
            QVERIFY2(chains.contains(chain), qPrintable(chains.values().join('\n')));
    }

    void namesStrippedFunctionsByTheirRange()
    {
        const Workshop shop;
        buildLibrary(shop, "full.so", "secret");
        shop.shell("strip -o lib.so full.so");
        const std::uint64_t secret = shop.addressOf("full.so", "secret");
        ModuleSymbols symbols = symbolsOf(shop.path("lib.so"));
        QCOMPARE(symbols.detail(), SymbolDetail::Exported);
        QCOMPARE(namesAt(symbols, secret + 9), "lib.so+0x" + QString::number(secret, 16));
        QVERIFY(!symbols.describe(secret + 9).hasName);
        QCOMPARE(namesAt(symbols, shop.addressOf("full.so", "shown") + 1), "shown");
    }

    void namesStubsAndPrefersPublicAliases()
    {
        const Workshop shop;
        for (const char* flags : {"", "-fuse-ld=mold"}) {
            buildLibrary(shop, "lib.so", "secret", flags);
            const QString stub =
                shop.shell("objdump -d lib.so | grep -E '<puts[@$]plt>:'").section(' ', 0, 0);
            QCOMPARE(namesAt(shop.path("lib.so"), stub.toULongLong(nullptr, 16) + 4), "puts@plt");
        }
        ModuleSymbols symbols = symbolsOf(libc().l_name);
        for (const char* name : {"malloc", "free", "read", "pthread_mutex_lock", "qsort"}) {
            const auto address = std::uint64_t(::dlsym(const_cast<link_map*>(&libc()), name));
            QCOMPARE(namesAt(symbols, address - libc().l_addr).section(';', 0, 0), name);
        }
    }

    void findsSeparateDebugFiles_data()
    {
        QTest::addColumn<QString>("flags");
        QTest::newRow("checked by build id") << "-g";
        QTest::newRow("checked by checksum") << "-g -Wl,--build-id=none";
    }

    void findsSeparateDebugFiles()
    {
        QFETCH(QString, flags);
        const Workshop shop;
        buildLibrary(shop, "lib.so", "secret", flags);
        buildLibrary(shop, "other.so", "impostor", flags + " -Wl,-soname,other");
        const std::uint64_t secret = shop.addressOf("lib.so", "secret") + 16;
        shop.shell("mkdir .debug; objcopy --only-keep-debug lib.so .debug/kept; strip lib.so; "
                   "objcopy --add-gnu-debuglink=.debug/kept lib.so; cp other.so kept; mkfifo lib.so.debug");
        QVERIFY(namesAt(shop.path("lib.so"), secret).startsWith("secret"));
        QCOMPARE(symbolsOf(shop.path("lib.so")).describe(secret).frames[0].line, 6);
        shop.shell("rm .debug/kept");
        QVERIFY(namesAt(shop.path("lib.so"), secret).startsWith("lib.so+0x"));
    }

    void readsEmbeddedAndSharedDebugFiles()
    {
        const Workshop shop;
        buildLibrary(shop, "lib.so", "secret");
        const std::uint64_t secret = shop.addressOf("lib.so", "secret");
        shop.shell("objcopy --only-keep-debug lib.so mini; strip -g mini; xz mini; strip -o small.so lib.so; "
                   "objcopy --add-section .gnu_debugdata=mini.xz small.so");
        QCOMPARE(namesAt(shop.path("small.so"), secret), "secret");

        const auto chains = [&] {
            ModuleSymbols symbols = symbolsOf(shop.path("lib.so"));
            QSet<QString> all;
            for (std::uint64_t offset = 0; offset < 24; ++offset)
                all << namesAt(symbols, secret + offset);
            return all;
        };
        shop.shell("cp lib.so twin.so; dwz -m common lib.so twin.so");
        QCOMPARE(chains(), (QSet<QString>{"secret", "secret;within"}));
        shop.shell("rm common; mkfifo common");
        QCOMPARE(chains(), QSet<QString>{"secret"});
    }

    void neverUsesAFileThatTookAnothersPlace()
    {
        const Workshop shop;
        for (const char* flags : {"", "-Wl,--build-id=none"}) {
            buildLibrary(shop, "lib.so", "before", flags);
            buildLibrary(shop, "new.so", "behind", flags);
            const std::uint64_t address = LibraryBase + shop.addressOf("lib.so", "before");
            Mapping old = shop.mappingOf("lib.so", LibraryBase);
            old.time = monotonicNow();
            StackResolver early;
            early.addMapping(AbsentPid, old);
            addCall(early, AbsentPid, LibraryBase);
            Resolved resolved{early.take()};
            resolved.waitFor(early, 1);

            shop.shell("ln -f lib.so held; cp new.so moved; mv moved lib.so");
            addCall(early, AbsentPid, address);
            resolved.waitFor(early, 2);
            QCOMPARE(innermostOf(resolved, 1), "before");

            // Now the old inode is cut short, and then filled with the other file.
            shop.shell(": > held");
            addCall(early, AbsentPid, address + 1);
            resolved.waitFor(early, 3);
            shop.shell("sleep 0.02; cat new.so > held");
            addCall(early, AbsentPid, address + 2);
            resolved.add(early.finish());
            QVERIFY(innermostOf(resolved, 2).startsWith("lib.so+0x") &&
                    innermostOf(resolved, 3).startsWith("lib.so+0x"));

            Mapping byId{.begin = old.begin, .end = old.end, .path = old.path, .buildId = "another"};
            Mapping overwritten = old;
            overwritten.path = shop.path("held").toStdString();
            for (const Mapping& mapping : {old, byId, overwritten}) {
                StackResolver late;
                late.addMapping(AbsentPid, mapping);
                addCall(late, AbsentPid, address);
                DWELL_CONTAINS(innermostOf(Resolved{late.finish()}, 0), "+?");
            }
        }
    }

    void keepsNamesAcrossReloadsForksAndExecs()
    {
        const Workshop shop;
        buildLibrary(shop, "one.so", "first", "");
        buildLibrary(shop, "two.so", "other", "");
        const std::uint64_t address = LibraryBase + shop.addressOf("one.so", "first");
        constexpr int Parent = AbsentPid;
        constexpr int Child = AbsentPid - 1;
        StackResolver resolver;
        resolver.addMapping(Parent, shop.mappingOf("one.so", LibraryBase));
        addCall(resolver, Parent, address);
        resolver.fork(Parent, Child);
        resolver.addMapping(Parent, shop.mappingOf("two.so", LibraryBase));
        resolver.addMapping(Child, {.begin = LibraryBase + 16, .end = LibraryBase + 32, .path = "//anon"});
        addCall(resolver, Parent, address);
        resolver.exit(Parent);
        addCall(resolver, Child, address);
        addCall(resolver, Child, LibraryBase + 16);
        resolver.exec(Child);
        addCall(resolver, Child, address);
        const Resolved resolved{resolver.finish()};
        for (std::size_t index = 0;
             const char* name : {"first", "other", "first", "[generated code]", "[unknown]"})
            QCOMPARE(innermostOf(resolved, index++), name);
        QCOMPARE(resolved.stacks[0].stack, resolved.stacks[2].stack);
    }

    void holdsFewDescriptorsForManyFiles()
    {
        const Workshop shop;
        buildLibrary(shop, "lib.so", "secret", "");
        const std::uint64_t address = LibraryBase + shop.addressOf("lib.so", "secret");
        const auto descriptorCount = [] {
            return QDir{"/proc/self/fd"}.entryList(QDir::Files | QDir::System).size();
        };
        const qsizetype before = descriptorCount();
        StackResolver resolver;
        constexpr int Count = 1500;
        for (int index = 0; index < Count; ++index) {
            const QString name = QString::number(index);
            QVERIFY(QFile::link(shop.path("lib.so"), shop.path(name)));
            resolver.addMapping(AbsentPid - index, shop.mappingOf(name, LibraryBase));
        }
        for (int index = 0; index < Count; ++index) {
            addCall(resolver, AbsentPid - index, address);
            if (index % 2 == 0)
                resolver.exit(AbsentPid - index);
        }
        Resolved resolved{resolver.take()};
        resolved.waitFor(resolver, Count);
        QVERIFY(descriptorCount() <= before + 256);
        for (std::size_t index = 0; index < Count; ++index)
            QCOMPARE(innermostOf(resolved, index), "secret");
    }

    void survivesDamagedFiles()
    {
        const Workshop shop;
        shop.write("inlining.cpp", Inlining);
        shop.shell("g++ -O2 -g -o program inlining.cpp -Wl,-z,noseparate-code; mkfifo pipe");
        const std::uint64_t main = shop.addressOf("program", "main");
        const auto sound = QByteArray::fromStdString(*readFile(shop.path("program").toStdString()));
        std::mt19937 dice{4};
        for (int round = 0; round < 150; ++round) {
            QByteArray damaged = round % 8 == 0 ? sound.left(dice() % sound.size() + 1) : sound;
            for (int count = 0; count < 1 + round; ++count)
                damaged[dice() % damaged.size()] = char(dice() >> dice() % 32);
            shop.write("damaged", damaged);
            StackResolver resolver;
            resolver.addMapping(AbsentPid, shop.mappingOf("damaged", LibraryBase));
            const std::vector<std::uint64_t> words(64, LibraryBase + main + 20);
            for (std::uint64_t offset = 0; offset < 400; offset += 7) {
                Registers registers{.known = UINT64_MAX};
                registers.setPc(LibraryBase + main - 64 + offset);
                QVERIFY(resolver.addStack(0, AbsentPid, {registers, std::as_bytes(std::span{words})}));
            }
            QVERIFY(Resolved{resolver.finish()}.table.isSound());
        }
        QVERIFY(!openRegularFile(shop.path("pipe").toStdString()) && !openRegularFile("/dev/null"));
    }

    void decodesInstructionsLikeObjdump()
    {
        const Workshop shop;
        const auto file = ElfFile::open(openRegularFile(libc().l_name));
        // The end of its code has the vector instructions.
        const ElfFile::Section& text = *file->find(".text");
        const auto listing = disassemble(shop, QString{"-j .text --start-address=%1 %2"}
                                                   .arg(text.address + text.size * 3 / 4)
                                                   .arg(libc().l_name));
        QVERIFY(listing.size() > 10'000);
        for (auto line = std::next(listing.begin(), 10); std::next(line) != listing.end(); ++line) {
            const auto decoded = decodeInstruction(OwnArchitecture, file->bytesAt(line->first));
            const bool isCall = line->second.contains("call ") || line->second.startsWith("bl\t") ||
                                line->second.startsWith("blr\t");
            QVERIFY2(decoded && decoded->size == std::next(line)->first - line->first &&
                         (decoded->kind == Instruction::Kind::Call) == isCall,
                     qPrintable(line->second));
        }
    }

    void marksOnlyTheLoopThatWaits()
    {
        if (OwnArchitecture != Architecture::X86_64)
            QSKIP("this is about x86-64 code");
        const Workshop shop;
        // "mov %rsi, %rbx; nop" has the bytes of a pause in it.
        shop.write("spin.s", R"(
            again: lock decl (%rdi); jne waiting; imul %rax, %rax; jmp again
            waiting: pause; call again; cmpl $0, (%rdi); jg again; jmp waiting
            working: mov %rsi, %rbx; nop; dec %rax; jne working; ret
        )");
        shop.shell("gcc -shared -o spin.so spin.s");
        const ModuleSymbols symbols = symbolsOf(shop.path("spin.so"));
        const std::uint64_t waiting = shop.addressOf("spin.so", "waiting");
        const std::uint64_t working = shop.addressOf("spin.so", "working");
        for (std::uint64_t address = shop.addressOf("spin.so", "again"); address < working + 10; ++address)
            QCOMPARE(symbols.isSpinning(address), address >= waiting && address < working);
    }

    void namesKernelFunctionsAndKeepsNoAddress()
    {
        const Workshop shop;
        shop.write("kallsyms", "ffffffff81000100 T do_read.isra.0\nffffffff81000200 T _etext\n"
                               "ffffffffc0000000 t ext4_sync\t[ext4]\nffffffff81000000 T start\n");
        KernelCode kernel{shop.path("kallsyms").toStdString()};
        StackBuilder builder;
        std::vector<SiteId> sites;
        for (const std::uint64_t address : {0xffffffff810000ff, 0xffffffff81000110, 0xffffffff81000300,
                                            0xffffffffc0000010, 0xffffffffd0000000})
            sites.push_back(kernel.siteAt(address, builder, 0));
        const StackTable table = builder.takeAdditions();
        for (std::size_t index = 0;
             const char* name : {"start", "do_read", "[kernel]", "ext4_sync", "[kernel]"}) {
            const Site& site = table[sites[index++]];
            QCOMPARE(table[site.frames[0].function].name, name);
            QVERIFY(!site.address);
        }
    }
};

DWELL_TEST(SymbolsTest);
#include "SymbolsTest.moc"
