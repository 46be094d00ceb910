#pragma once

#include "core/base/Error.h"
#include "storage/codec/Bytes.h"

#include <map>
#include <memory>
#include <optional>

struct sqlite3;
struct sqlite3_stmt;

namespace dwell {

class Database;

// One run of a prepared statement. It resets the statement when it goes, which ends an implicit transaction.
class Query {
public:
    Query(const Database& database, sqlite3_stmt* statement) : m_database{database}, m_statement{statement} {}
    Query(const Query&) = delete;
    ~Query();

    template <typename... Values>
    Query(const Database& database, sqlite3_stmt* statement, const Values&... values)
        : Query{database, statement}
    {
        (bind(values), ...);
    }

    // Moves to the next row, and says whether there is one.
    bool next();

    // Reads the current row's columns, in order.
    template <typename... Values>
    void read(Values&... values)
    {
        int column = 0;
        (fetch(column++, values), ...);
    }

private:
    void bind(std::nullopt_t);
    void bind(std::int64_t value);
    void bind(double value);
    void bind(std::string_view text);
    void bind(ByteView blob);

    template <typename Integer>
        requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
    void bind(Integer value)
    {
        bind(static_cast<std::int64_t>(value));
    }

    template <typename Item>
    void bind(const std::optional<Item>& value)
    {
        value ? bind(*value) : bind(std::nullopt);
    }

    bool isNull(int column) const;
    void fetch(int column, std::int64_t& value) const;
    void fetch(int column, double& value) const;
    void fetch(int column, std::string& text) const;
    void fetch(int column, Blob& blob) const;

    template <typename Integer>
        requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
    void fetch(int column, Integer& value) const
    {
        std::int64_t wide = 0;
        fetch(column, wide);
        value = static_cast<Integer>(wide);
    }

    template <typename Item>
    void fetch(int column, std::optional<Item>& value) const
    {
        value.reset();
        if (!isNull(column))
            fetch(column, value.emplace());
    }

    const Database& m_database;
    sqlite3_stmt* m_statement;
    int m_bound = 0;
};

class SqliteError : public Error {
public:
    enum class Kind {
        Access, // SQLite could not open or write a file that it needs
        Room,   // a write failed, as it does on a full disk or past a quota
        Damage,
        Other
    };

    SqliteError(const std::string& cause, const std::string& remedy, Kind itsKind)
        : Error{cause, remedy}, kind{itsKind}
    {
    }

    Kind kind;
};

// A connection, for one thread at a time. Failures throw SqliteError.
class Database {
public:
    enum class Mode {
        Write,     // falls back to reading if the file is write-protected
        Unchanging // reads without locks or side files
    };

    // The file must exist. `shownPath` is what errors call it.
    Database(const std::string& path, Mode mode, std::string shownPath);
    Database(const Database&) = delete;
    ~Database();

    void execute(const std::string& statements);

    // The text must be a literal: statements are kept by its address.
    template <typename... Values>
    Query query(const char* sql, const Values&... values)
    {
        return Query{*this, prepare(sql), values...};
    }

    template <typename... Values>
    void run(const char* sql, const Values&... values)
    {
        query(sql, values...).next();
    }

    template <typename Item, typename... Values>
    Item valueOf(const char* sql, const Values&... values)
    {
        Item item{};
        if (Query row = query(sql, values...); row.next())
            row.read(item);
        return item;
    }

    // Does nothing outside a transaction.
    void rollBack() noexcept;
    // Says whether it worked, without waiting: any other connection prevents it.
    bool leaveWalMode();
    // Moves the log into the file, so that it starts anew. Readers that do not let go in time prevent that.
    bool restartLog();
    // At least what the open transaction has changed, unless the cache may spill. `isTight` asks for no more
    // than that.
    std::int64_t cachedBytes(bool isTight);
    // Writes the file anew, without free pages and with pages of this size.
    void compact(int pageBytes);
    // For a file with a journal, which stays as it is if there is no room or a reader does not let go.
    void compactIfPossible(int pageBytes) noexcept;
    void copyTo(Database& target, const std::stop_token& stop);

    [[noreturn]] void fail(int code) const;

private:
    sqlite3_stmt* prepare(const char* sql);

    sqlite3* m_handle = nullptr;
    std::string m_shownPath;
    std::map<const char*, sqlite3_stmt*> m_statements;
};

} // namespace dwell
