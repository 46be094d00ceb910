#include "collectors/proc/ProcFiles.h"
#include "collectors/symbols/Unwinder.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Tracee.h"
#include "tests/support/Workshop.h"

#include <QTest>

using namespace dwell;
using namespace dwell::test;

namespace {

constexpr RegisterRoles Roles = rolesOf(OwnArchitecture);

// It traps where a test looks. The first argument says which way it goes.
const QByteArray Chains = R"(
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#define APART __attribute__((noipa))
volatile int sink;
APART void use(void* bytes) { sink += *(char*)bytes; }
APART void stop(void) { raise(SIGTRAP); ++sink; }
APART int compare(const void* a, const void* b) { return strcmp(a, b); }
APART void realigned(int size) { _Alignas(64) char fixed[64] = {0}; char grown[size]; grown[0] = 0; use(fixed); use(grown); }
APART void tour(void) { char words[3][2] = {"c", "a", "b"}; qsort(words, 3, 2, compare); sink = time(0); realigned(40); ++sink; }
APART void handler(int number) { stop(); sink += number; }
APART void interrupted(void) { kill(getpid(), SIGUSR1); ++sink; }
APART void descend(int depth) { char room[200] = {0}; use(room); depth ? descend(depth - 1) : stop(); ++sink; }
APART void inner(void) { char room[300] = {0}; use(room); kill(getpid(), SIGTRAP); ++sink; }
APART void outer(void) { char room[24] = {0}; use(room); inner(); ++sink; }
APART void generate(const char* name)
{
    static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"; /* calls its argument, in a frame */
    static void (*generated)(void (*)(void));
    if (!generated)
        generated = memcpy(mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), code, sizeof code);
    char path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE* map = name ? fopen(path, "a") : 0;
    if (map)
        fprintf(map, "%p 8 %s\n", (void*)generated, name), fclose(map);
    generated(stop);
    ++sink;
}
int main(int, char** words)
{
    signal(SIGUSR1, handler);
    switch (words[1][0]) {
    case 't': stop(); tour(); _exit(0);
    case 's': interrupted(); break;
    case 'd': descend(100); break;
    case 'o': outer(); break;
    case 'g': generate(0); generate("first one"); generate("second"); break;
    }
    return sink == 7;
})";

// pac signs its return address, bare has only a frame pointer, and leaf keeps its return address in x30.
const QByteArray Arm64Chain = R"(
    .macro function name
    .type \name, %function
    .size \name, \name\()_end - \name
\name:
    .endm
    .globl _start
    function _start
    .cfi_startproc
    .cfi_undefined x30
    bl pac
to_start: b .
    .cfi_endproc
_start_end:
    function pac
    .cfi_startproc
    paciasp
    .cfi_negate_ra_state
    stp x29, x30, [sp, -48]!
    .cfi_def_cfa_offset 48
    .cfi_offset x29, -48
    .cfi_offset x30, -40
    mov x29, sp
    bl bare
to_pac: b .
    .cfi_endproc
pac_end:
    function bare
    stp x29, x30, [sp, -32]!
    mov x29, sp
    bl leaf
to_bare: bl elsewhere
    ret
bare_end:
    function leaf
    .cfi_startproc
    ldr w1, [x0]
waiting: yield
    ldr w1, [x0]
    cbz w1, waiting
done: isb
    mrs x0, cntvct_el0
    cbz x0, done
    ret
    .cfi_endproc
leaf_end:
    nop
    function sigreturn
    mov x8, 139
    svc 0
sigreturn_end:
)";

QString buildChains(const Workshop& shop, const QString& flags)
{
    shop.write("chains.c", Chains);
    shop.shell("gcc -o chains chains.c " + flags);
    return shop.path("chains");
}

QString namesOf(const Tracee& child, const StoppedStack& stack)
{
    StackResolver resolver;
    return resolver.addStack(0, child.pid(), stack.raw()) ? Resolved{resolver.finish()}.namesOf(0) : "";
}

// Our unwinder, giving what libdw does: the instruction, and then return addresses.
class OwnUnwinder {
public:
    explicit OwnUnwinder(const Tracee& child) : m_space{child.pid(), m_binaries}
    {
        m_space.replaceAll(readFile(procPath(child.pid(), "maps")).value());
    }

    bool givesAll(const StoppedStack& stack, const std::vector<std::uint64_t>& addresses)
    {
        return isComplete(stack) && m_frames.size() == addresses.size() && beginsWith(addresses);
    }
    bool isComplete(const StoppedStack& stack)
    {
        m_frames.clear();
        return unwind(m_space, stack.registers, stack.memory, m_frames) == Ending::Complete;
    }

private:
    bool beginsWith(const std::vector<std::uint64_t>& addresses)
    {
        for (std::size_t depth = 0; depth < addresses.size(); ++depth) {
            const std::uint64_t address = addresses[depth] - (depth > 0 ? 1 : 0);
            const AddressSpace::Region* region = m_space.find(address);
            if (!region || depth >= m_frames.size() || m_frames[depth] != m_space.locate(*region, address))
                return false;
        }
        return true;
    }

    Binaries m_binaries;
    AddressSpace m_space;
    std::vector<CodeAddress> m_frames;
};

} // namespace

#define DWELL_SKIP_UNLESS_X86()                                                                              \
    do {                                                                                                     \
        if (OwnArchitecture != Architecture::X86_64)                                                         \
            QSKIP("this is about x86-64 code");                                                              \
    } while (false)

class UnwindingTest : public QObject {
    Q_OBJECT

private slots:
    void followsEveryInstruction_data()
    {
        QTest::addColumn<QString>("flags");
        QTest::newRow("lazy binding") << "-O2 -Wl,-z,lazy";
        QTest::newRow("frame pointers") << "-O0 -no-pie";
        QTest::newRow("static") << "-O2 -static";
        QTest::newRow("compressed .debug_frame") << "-O2 -g -gz -fno-asynchronous-unwind-tables";
        QTest::newRow("stubs without tables") << "-O2 -Wl,-z,now,--no-ld-generated-unwind-info";
    }

    // The truth comes from watching each call push its return address.
    void followsEveryInstruction()
    {
        DWELL_SKIP_UNLESS_X86();
        QFETCH(QString, flags);
        const Workshop shop;
        Tracee child{{buildChains(shop, flags), "tour"}};
        QVERIFY(child.runToTrap());
        const std::uint64_t start = shop.addressOf("chains", "tour");
        while (child.stack(0).registers.values[Roles.pc] % 4096 != start % 4096 ||
               !namesOf(child, child.stack()).endsWith("main;tour"))
            QVERIFY(child.step());

        OwnUnwinder ours{child};
        std::vector<std::uint64_t> expected = LibdwUnwinder{child.pid()}.unwind(child.stack());
        std::vector<std::uint64_t> returns{child.stack(0).registers.values[Roles.sp]};
        int count = 0;
        for (; !returns.empty(); ++count) {
            const std::uint64_t before = expected.front();
            QVERIFY(child.step());
            const StoppedStack stack = child.stack();
            const std::uint64_t pc = stack.registers.values[Roles.pc];
            const std::uint64_t sp = stack.registers.values[Roles.sp];
            const std::uint64_t top = *fieldIfAt<std::uint64_t>(stack.memory, 0);
            if (sp > returns.back()) {
                returns.pop_back();
                expected.erase(expected.begin());
            } else if (sp < returns.back() && top - before - 2 <= 5 && pc != top && pc - before > 15) {
                returns.push_back(sp);
                expected.insert(expected.begin() + 1, top);
            }
            expected.front() = pc;
            if (!ours.givesAll(stack, expected))
                QFAIL(qPrintable(namesOf(child, stack) + " at " + QString::number(pc, 16)));
        }
        QVERIFY(count > 300);
    }

    void completesTheLoadersStart()
    {
        Tracee child{{"/bin/true"}};
        OwnUnwinder ours{child};
        for (int count = 0; count < 500; ++count) {
            if (!ours.isComplete(child.stack()))
                QFAIL(qPrintable(namesOf(child, child.stack())));
            QVERIFY(child.step());
        }
    }

    void agreesWithLibdwOnDebiansPrograms()
    {
        for (const QStringList& command : busyDebianPrograms()) {
            Tracee child{command};
            const std::vector<StoppedStack> stacks = child.sample(1000);
            QCOMPARE(stacks.size(), 1000);
            OwnUnwinder ours{child};
            LibdwUnwinder twin{child.pid()};
            int completeCount = 0;
            int sameCount = 0;
            for (const StoppedStack& stack : stacks) {
                completeCount += ours.isComplete(stack);
                sameCount += ours.givesAll(stack, twin.unwind(stack));
            }
            // libdw is lost in the loader's start, and in epilogues that have popped the frame pointer.
            QVERIFY2(completeCount >= 990 && sameCount >= 950,
                     qPrintable(QString{"%1: %2, %3"}.arg(command[0]).arg(completeCount).arg(sameCount)));
        }
    }

    void passesThroughSignalHandlers()
    {
        const Workshop shop;
        Tracee child{{buildChains(shop, "-O2 -static"), "signal"}};
        QVERIFY(child.runToTrap());
        const QString names = namesOf(child, child.stack());
        const QRegularExpression expected{
            "^_start;.*;main;interrupted;kill;\\w+(_rt|sigreturn);handler;stop;"};
        QVERIFY2(names.contains(expected), qPrintable(names));
    }

    void marksWhatIsDeeperThanTheCopy()
    {
        const Workshop shop;
        Tracee child{{buildChains(shop, "-O2"), "descend"}};
        QVERIFY(child.runToTrap());
        const QString whole = namesOf(child, child.stack());
        QVERIFY(whole.startsWith("_start;"));
        QCOMPARE(whole.count("descend"), 101);
        for (const std::size_t size : {0, 7, 1001, 8192, 16384}) {
            const QString part = namesOf(child, child.stack(size));
            QVERIFY2(part.startsWith("[truncated];") && whole.endsWith(part.section(';', 1)),
                     qPrintable(part));
        }
    }

    void needsOnlyTheTwoRegistersThatProcGives()
    {
        DWELL_SKIP_UNLESS_X86();
        const Workshop shop;
        for (const char* flags : {"-O0", "-O2", "-O2 -fno-omit-frame-pointer"}) {
            Tracee child{{buildChains(shop, flags), "outer"}};
            QVERIFY(child.runToTrap());
            StoppedStack stack = child.stack();
            stack.registers.known = 1U << Roles.pc | 1U << Roles.sp;
            stack.registers.values[Roles.framePointer] = 0;
            DWELL_CONTAINS(namesOf(child, stack), QRegularExpression{"^_start;.*;main;outer;inner;kill$"});
        }
    }

    void followsFramePointersWithoutTables()
    {
        const Workshop shop;
        Tracee child{
            {buildChains(shop, "-O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables"), "outer"}};
        QVERIFY(child.runToTrap());
        DWELL_CONTAINS(namesOf(child, child.stack()),
                       QRegularExpression{"^_start;.*;main;outer;inner;kill$"});
    }

    void namesGeneratedCodeAsItsMapGrows()
    {
        DWELL_SKIP_UNLESS_X86();
        const Workshop shop;
        Tracee child{{buildChains(shop, "-O2"), "generate"}};
        const QString map = QString{"/tmp/perf-%1.map"}.arg(child.pid());
        const auto removal = qScopeGuard([&] { QFile::remove(map); });
        StackResolver resolver;
        Resolved resolved{resolver.take()};
        for (std::size_t index = 0; const char* name : {"[generated code]", "first one", "second"}) {
            QVERIFY(child.runToTrap());
            QVERIFY(resolver.addStack(index, child.pid(), child.stack().raw()));
            resolved.waitFor(resolver, index + 1);
            DWELL_CONTAINS(resolved.namesOf(index), QString{";main;generate;%1;stop;"}.arg(name));
            QVERIFY(resolved.namesOf(index++).startsWith("_start;"));
        }
    }

    void unwindsArm64()
    {
        const Workshop shop;
        shop.write("chain.s", Arm64Chain);
        shop.shell("aarch64-linux-gnu-as -march=armv8.3-a -o chain.o chain.s; "
                   "aarch64-linux-gnu-ld -shared --eh-frame-hdr -o chain chain.o");
        constexpr std::uint64_t Base = 0xaaaa00000000;
        constexpr std::uint64_t Bottom = 0xffff00000000;
        constexpr std::uint64_t Signature = std::uint64_t{0x5a} << 48;
        const auto at = [&](const char* label) { return Base + shop.addressOf("chain", label); };

        // A signal frame of 128 words, then bare's frame of 4 and pac's of 6.
        std::vector<std::uint64_t> words(138);
        const std::span saved = std::span{words}.subspan((128 + 176 + 8) / 8);
        saved[29] = saved[31] = Bottom + 128 * 8;
        saved[30] = at("to_bare");
        saved[32] = at("waiting") + 4;
        words[128] = Bottom + 132 * 8;
        words[129] = at("to_pac") | Signature;
        words[133] = at("to_start") | Signature;

        StackResolver resolver;
        resolver.addMapping(AbsentPid, shop.mappingOf("chain", Base));
        const auto add = [&](std::uint64_t pc, std::uint64_t link, std::size_t word) {
            Registers registers{Architecture::Arm64};
            registers.setPc(pc);
            registers.setSp(Bottom + 8 * word);
            registers.set(29, saved[29]);
            registers.set(30, link);
            QVERIFY(
                resolver.addStack(0, AbsentPid, {registers, std::as_bytes(std::span{words}.subspan(word))}));
        };
        const QString stub = shop.shell("aarch64-linux-gnu-objdump -d chain | grep '<elsewhere@plt>:'");
        add(at("leaf"), at("to_bare"), 128);
        add(at("done"), at("sigreturn"), 0);
        add(Base + stub.section(' ', 0, 0).toULongLong(nullptr, 16) + 8, at("to_bare") + 4, 128);
        add(at("to_bare"), at("to_bare"), 128);
        const Resolved resolved{resolver.finish()};
        QCOMPARE(resolved.namesOf(0), "_start;pac;bare;leaf");
        QCOMPARE(resolved.namesOf(1), "_start;pac;bare;leaf;sigreturn;leaf");
        QCOMPARE(resolved.namesOf(2), "_start;pac;bare;elsewhere@plt");
        QCOMPARE(resolved.namesOf(3), "_start;pac;bare");
        QVERIFY(!resolved.sitesOf(0)[0].isSpinning);
        QVERIFY(!resolved.sitesOf(1)[0].isSpinning);
        QVERIFY(resolved.sitesOf(1)[2].isSpinning);
    }

    void answersEachTicketInOrderOrRefusesIt()
    {
        Tracee child{{"/bin/true"}};
        StoppedStack stack = child.stack();
        stack.memory.resize(32 << 10);
        StackResolver resolver{100 << 10};
        std::vector<std::uint64_t> accepted;
        for (std::uint64_t ticket = 0; ticket < 10; ++ticket) {
            if (resolver.addStack(ticket, child.pid(), stack.raw()))
                accepted.push_back(ticket);
        }
        QCOMPARE(accepted.size(), 4);
        Resolved resolved{resolver.take()};
        resolved.waitFor(resolver, 4);
        QVERIFY(resolver.addStack(accepted.emplace_back(77), AbsentPid, stack.raw()));
        resolved.add(resolver.finish());
        QVERIFY(std::ranges::equal(resolved.stacks, accepted, {}, &ResolvedStack::ticket));
        QVERIFY(resolved.table.isSound());
        QCOMPARE(resolved.namesOf(4), "[truncated];[unknown]");
    }
};

DWELL_TEST(UnwindingTest);
#include "UnwindingTest.moc"
