#include "app/cli/commands/WatchScreen.h"

#include "app/cli/commands/WatchView.h"
#include "core/base/Error.h"
#include "core/base/Text.h"

#include <fmt/core.h>

#include <array>
#include <clocale>
#include <cwchar>
#include <sstream>
#include <utility>

#define NCURSES_NOMACROS
#include <curses.h>
#include <poll.h>

namespace dwell {
namespace {

constexpr int FigureWidth = 10;
constexpr int NarrowestName = 20;
constexpr int HeaderLines = 3;
constexpr int FooterLines = 4;
constexpr int Escape = 27;

struct Figure {
    std::string_view title;
    bool isCumulative;
    std::array<std::string_view, 2> keys; // a table has one of them at most
    int rank;                             // a narrow terminal shows the lowest
};

constexpr auto Figures = std::to_array<Figure>({
    {"Count", false, {"count"}, 0},
    {"Calls/s", false, {"per_second"}, 12},
    {"Sum/s", false, {"sum_per_second"}, 7},
    {"Mean", false, {"mean", "mean_ns"}, 2},
    {"p50", false, {"p50_ns"}, 10},
    {"p99", false, {"p99_ns"}, 8},
    {"Max", false, {"max", "max_ns"}, 4},
    {"Count", true, {"count"}, 1},
    {"Sum", true, {"sum", "total_ns"}, 5},
    {"Mean", true, {"mean", "mean_ns"}, 9},
    {"p50", true, {"p50_ns"}, 11},
    {"p99", true, {"p99_ns"}, 6},
    {"Max", true, {"max", "max_ns"}, 3},
});

std::string figureOf(const PeriodReport& report, const TreeLine& line, const Figure& figure)
{
    const Table& table = (figure.isCumulative ? report.cumulative : report.period).*line.table;
    const auto column = std::ranges::find_first_of(table.columns, figure.keys, {}, &Column::key);
    if (column == table.columns.end())
        return {};
    const Cell& cell = table.cell(line.row, column->key);
    // Anything longer would not fit its column.
    if (double number = numberIn(cell).value_or(0); column->unit == Unit::Count && std::abs(number) >= 1e5) {
        constexpr std::string_view Prefixes = " kMGTPE";
        if (std::abs(number) < 1e6 || (number > 0 && number < 1e7))
            return formatCount(std::int64_t(number));
        std::size_t power = 0;
        for (; std::abs(number) >= 1000 && power + 1 < Prefixes.size(); ++power)
            number /= 1000;
        return fmt::format("{:.1f} {}", number, Prefixes[power]);
    }
    return formatCell(cell, column->unit);
}

// What the columns have no room for.
std::string detailsOf(const Table& table, std::size_t row)
{
    std::string text;
    for (std::size_t index = table.columnOf("count") + 1; index < table.columns.size(); ++index) {
        const Column& column = table.columns[index];
        const Cell& cell = table.rows[row].cells[index];
        const auto isAlwaysShown = [&](const Figure& figure) {
            return figure.rank < 5 && std::ranges::count(figure.keys, column.key) > 0;
        };
        if (numberIn(cell) && std::ranges::none_of(Figures, isAlwaysShown))
            text += fmt::format("  {} {}", column.title, formatCell(cell, column.unit));
    }
    return text;
}

enum class Align { Left, Right };

// Fills exactly `width` cells.
void put(int y, int x, int width, std::string_view text, Align align = Align::Left)
{
    const std::string printable = toPrintable(text);
    std::wstring letters(printable.size(), L'\0');
    letters.resize(
        std::min(letters.size(), std::mbstowcs(letters.data(), printable.c_str(), letters.size())));
    std::wstring shown;
    int room = std::min(width, COLS - x);
    for (const wchar_t letter : letters) {
        const int cells = ::wcwidth(letter);
        if (std::abs(cells) > room)
            break;
        shown += cells < 0 || letter == 0 ? L'?' : letter;
        room -= letter == 0 ? 1 : std::abs(cells);
    }
    shown.insert(align == Align::Right ? 0 : shown.size(), std::size_t(std::max(room, 0)), L' ');
    ::mvaddwstr(y, x, shown.c_str());
}

// Escape also begins Alt with a key, and sequences that the terminal's description lacks.
int readKey()
{
    const int key = ::getch();
    int last = key == Escape ? ::getch() : ERR;
    if (last == ERR)
        return key;
    if (last != '[' && last != 'O')
        return 0;
    do
        last = ::getch();
    while (last >= ' ' && last < '@');
    switch (last) {
    case 'A': return KEY_UP;
    case 'B': return KEY_DOWN;
    case 'C': return KEY_RIGHT;
    case 'D': return KEY_LEFT;
    case 'H': return KEY_HOME;
    case 'F': return KEY_END;
    default: return 0;
    }
}

class Screen {
public:
    explicit Screen(WatchView& view) : m_view{view}
    {
        std::setlocale(LC_CTYPE, "C.UTF-8");
        m_terminal = ::newterm(nullptr, stdout, stdin);
        if (m_terminal == nullptr)
            throw Error{"this terminal is of an unknown type", "set TERM, or use --json"};
        ::cbreak();
        ::noecho();
        ::keypad(stdscr, true);
        ::nodelay(stdscr, true);
        ::set_escdelay(50);
        ::curs_set(0);
    }
    Screen(const Screen&) = delete;
    ~Screen()
    {
        ::endwin();
        ::delscreen(m_terminal);
    }

    void draw();
    // Returns false to quit.
    bool press(int key);

private:
    void drawTree(int height);
    void drawFooter();

    WatchView& m_view;
    SCREEN* m_terminal;
    int m_firstLine = 0;
    bool m_showsHelp = false;
};

void Screen::draw()
{
    ::erase();
    ::attrset(A_BOLD);
    put(0, 0, COLS, m_view.status() + "   " + m_view.title());
    ::attrset(A_NORMAL);
    if (m_showsHelp) {
        std::istringstream keys{std::string{describeWatchKeys()}};
        std::string line;
        for (int y = 1; std::getline(keys, line); ++y)
            put(y, 0, COLS, line);
    } else if (LINES >= HeaderLines + FooterLines + 3) {
        drawTree(LINES - HeaderLines - FooterLines);
        drawFooter();
    } else {
        drawTree(std::max(LINES - HeaderLines, 1));
    }
    ::refresh();
}

void Screen::drawTree(int height)
{
    int wanted = NarrowestName;
    for (const TreeLine* line : m_view.lines())
        wanted = std::max(wanted, std::min(line->depth + 2 + int(line->label.size()), COLS / 2));
    const int count = std::clamp((COLS - wanted) / FigureWidth, 0, int(Figures.size()));
    const int nameWidth = std::min(COLS - count * FigureWidth, 60);
    std::vector<Figure> figures;
    std::ranges::copy_if(Figures, std::back_inserter(figures),
                         [count](const Figure& each) { return each.rank < count; });
    const auto putFigures = [&](int y, auto textOf) {
        for (int x = nameWidth; const Figure& figure : figures)
            put(y, std::exchange(x, x + FigureWidth), FigureWidth, textOf(figure), Align::Right);
    };
    putFigures(1, [](const Figure& figure) {
        return figure.rank == 0 ? "PERIOD" : figure.rank == 1 ? "CUMULATIVE" : "";
    });
    ::attrset(A_UNDERLINE);
    put(2, 0, nameWidth, "Name");
    putFigures(2, [](const Figure& figure) { return figure.title; });

    const auto& lines = m_view.lines();
    const int cursor = int(m_view.cursor());
    m_firstLine = std::clamp(std::min(m_firstLine, std::max(int(lines.size()) - height, 0)),
                             cursor - height + 1, cursor);
    for (int index = m_firstLine; index < std::min(m_firstLine + height, int(lines.size())); ++index) {
        const TreeLine& line = *lines[std::size_t(index)];
        const int y = HeaderLines + index - m_firstLine;
        ::attrset(int((index == cursor ? A_REVERSE : A_NORMAL) | (line.isOff       ? A_DIM
                                                                  : line.depth < 2 ? A_BOLD
                                                                                   : A_NORMAL)));
        const std::string state = line.isOff && line.depth < 3 ? " (off)"
                                  : line.sampling > 1          ? fmt::format(" (1 in {})", line.sampling)
                                                               : "";
        const char mark = !line.hasChildren ? ' ' : m_view.isFolded(line) ? '+' : '-';
        put(y, 0, nameWidth, fmt::format("{:{}}{} {}", "", line.depth, mark, line.label));
        // The state shows even where the name is cut off.
        const int stateAt =
            std::min(line.depth + 2 + int(toPrintable(line.label).size()), nameWidth - int(state.size()));
        put(y, std::max(stateAt, 0), int(state.size()), state);
        putFigures(y, [&](const Figure& figure) {
            return line.table != nullptr ? figureOf(m_view.report(), line, figure) : "";
        });
    }
    ::attrset(A_NORMAL);
}

void Screen::drawFooter()
{
    const PeriodReport& report = m_view.report();
    if (const TreeLine& line = *m_view.lines()[m_view.cursor()]; line.table != nullptr) {
        put(LINES - 4, 0, COLS, "Period:    " + detailsOf(report.period.*line.table, line.row));
        put(LINES - 3, 0, COLS, "Cumulative:" + detailsOf(report.cumulative.*line.table, line.row));
    }
    std::string notes;
    for (const std::string& note : report.cumulative.notes)
        notes += note + " ";
    ::attrset(A_BOLD);
    put(LINES - 2, 0, COLS, m_view.message().empty() ? notes : m_view.message());
    ::attrset(A_REVERSE);
    put(LINES - 1, 0, COLS, "q quit  ? help  space pause  b/n page  o run  x stop  i reset  t threads");
    ::attrset(A_NORMAL);
}

bool Screen::press(int key)
{
    constexpr int All = std::numeric_limits<int>::max();
    if (key == KEY_RESIZE || std::exchange(m_showsHelp, false))
        return key != 'q';
    m_view.message().clear();
    const int screenful = std::max(LINES - HeaderLines - FooterLines, 1);
    switch (key) {
    case 'q':
    case Escape: return false;
    case KEY_UP: m_view.moveBy(-1); break;
    case KEY_DOWN: m_view.moveBy(1); break;
    case KEY_PPAGE: m_view.moveBy(-screenful); break;
    case KEY_NPAGE: m_view.moveBy(screenful); break;
    case KEY_HOME: m_view.moveBy(-All); break;
    case KEY_END: m_view.moveBy(All); break;
    case KEY_LEFT: m_view.setFolded(true); break;
    case KEY_RIGHT: m_view.setFolded(false); break;
    case 'b': m_view.turnPages(-1); break;
    case 'n': m_view.turnPages(1); break;
    case 'B': m_view.turnPages(-All); break;
    case 'N': m_view.turnPages(All); break;
    case ' ': m_view.togglePause(); break;
    case 't': m_view.toggleThreads(); break;
    case 'o': m_view.setOn(true); break;
    case 'x': m_view.setOn(false); break;
    case 'i': m_view.reset(); break;
    case 'h':
    case '?': m_showsHelp = true; break;
    default:
        if (key >= '1' && key <= '9')
            m_view.setPeriod((key - '0') * Second);
    }
    return true;
}

} // namespace

void showInTerminal(WatchFeed& feed, const WatchOptions& options, Signals& signals)
{
    WatchView view{feed, options.threads ? Threads::Apart : Threads::Together};
    Screen screen{view};
    const Nanos timeUp =
        options.duration ? monotonicNow() + std::min(*options.duration, Forever / 2) : Forever;
    for (pollfd input{STDIN_FILENO, POLLIN}; monotonicNow() < timeUp;) {
        screen.draw();
        ::poll(&input, 1, 100);
        bool hasKeys = false;
        for (int key = readKey(); key != ERR; key = readKey()) {
            hasKeys = true;
            if (!screen.press(key))
                return;
        }
        if ((input.revents & POLLHUP) != 0 && ::isatty(STDOUT_FILENO) == 0)
            return;
        // Input that has ended is always ready.
        if (isStopRequested(signals, input.revents != 0 && !hasKeys ? monotonicNow() + 100 * Millisecond : 0))
            return;
        feed.update();
        view.update();
    }
}

std::string_view describeWatchKeys()
{
    return "  Up, Down      move; also Page Up, Page Down, Home and End\n"
           "  Left, Right   fold, unfold\n"
           "  b, n          previous or next period, which pauses; B, N: first or last\n"
           "  space         pause or resume the view\n"
           "  t             rows for each thread\n"
           "  1 to 9        set the period, in seconds\n"
           "  o, x          run or stop what is under the cursor; on Top, everything\n"
           "  i             reset its cumulative figures\n"
           "  h, ?          help\n"
           "  q, Esc        quit\n";
}

} // namespace dwell
