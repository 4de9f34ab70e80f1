#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "store/result_file.hpp"
#include "store/schema.hpp"
#include "store/sqlite.hpp"

namespace eaves::store {
namespace {

// Starting a statement costs more than a row does.
constexpr std::size_t rows_per_insert = 64;
// Large pages are written sooner, but each table takes at least one.
constexpr std::size_t many_nodes = 20'000;

template <typename T>
concept ClassPart = requires(T part) {
  isa::name_of(part);
};

// Gathers the column definitions of CREATE TABLE.
struct Declare {
  std::string sql;
  std::size_t count = 0;

  template <typename T>
  void operator()(std::string_view name, const T& field) {
    constexpr bool text = std::same_as<T, std::string> || std::same_as<T, machine::Limit> ||
                          ClassPart<T> || requires {
      field.names;
    };
    constexpr bool blob = std::same_as<T, std::vector<std::uint8_t>>;
    const char* type = text ? "TEXT" : blob ? "BLOB" : std::floating_point<T> ? "REAL" : "INTEGER";
    sql += fmt::format(", {} {}", name, type);
    ++count;
  }
};

// Binds one field after another. Text is not copied: it outlives the step.
struct Bind {
  sqlite3_stmt* statement;
  // What each parameter holds from the step before, if any. Most numbers repeat.
  std::vector<std::int64_t>& held;
  bool is_first;
  int index = 0;

  void operator()(std::string_view, const auto& field) {
    ++index;
    bind(field);
  }

  [[nodiscard]] bool is_new(std::int64_t number) const {
    return std::exchange(held[index - 1], number) != number || is_first;
  }
  void bind(std::integral auto value) const {
    if (is_new(value)) sqlite3_bind_int64(statement, index, value);
  }
  void bind(double value) const { sqlite3_bind_double(statement, index, value); }
  void bind(std::string_view text) const {
    sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(),
                        SQLITE_STATIC, SQLITE_UTF8);
  }
  void bind(const std::vector<std::uint8_t>& bytes) const {
    sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(), SQLITE_STATIC);
  }
  void bind(machine::Limit limit) const {
    sqlite3_bind_text(statement, index, limit.name().c_str(), -1, SQLITE_TRANSIENT);
  }
  void bind(ClassPart auto part) const {
    if (is_new(static_cast<std::int64_t>(part))) bind(isa::name_of(part));
  }
  template <typename E>
  void bind(Named<E> named) const {
    const auto number = static_cast<std::int64_t>(named.value);
    if (is_new(number)) bind(named.names[number]);
  }
  template <typename I>
  void bind(Signed<I> number) const {
    bind(number.value);
  }
  template <typename I>
  void bind(MayBeNone<I> optional) const {
    bind(optional.id);
  }
  // SQLite numbers rows from 1.
  template <typename T>
  void bind(Id<T> id) const {
    if (!is_new(id.index)) return;
    id ? sqlite3_bind_int64(statement, index, id.index + 1) : sqlite3_bind_null(statement, index);
  }
};

std::string insert_sql(std::string_view table, std::string_view names, std::size_t columns,
                       std::size_t rows) {
  std::string row = "(?";
  for (std::size_t i = 1; i < columns; ++i) row += ",?";
  std::string sql = fmt::format("INSERT INTO {} ({}) VALUES {})", table, names, row);
  for (std::size_t i = 1; i < rows; ++i) sql.append(",").append(row).append(")");
  return sql;
}

template <typename Row>
void write_table(const Database& database, std::string_view name, std::span<const Row> rows) {
  Declare declare;
  const Row blank{};
  visit_columns(declare, blank);
  database.execute(fmt::format("CREATE TABLE {} (id INTEGER PRIMARY KEY{})", name, declare.sql));

  for (const std::size_t batch : {rows_per_insert, std::size_t{1}}) {
    if (rows.size() < batch) continue;
    Statement insert = database.prepare(insert_sql(name, column_list<Row>(), declare.count, batch));
    std::vector<std::int64_t> held(declare.count * batch);
    for (bool is_first = true; rows.size() >= batch; rows = rows.subspan(batch)) {
      Bind bind{insert.get(), held, std::exchange(is_first, false)};
      for (const Row& row : rows.first(batch)) visit_columns(bind, row);
      insert.step();
    }
  }
}

void write_database(const profile::Profile& profile, const std::filesystem::path& path,
                    const Descriptor& file) {
  const Database database(path, Database::Mode::create);
  if (profile.nodes.size() > many_nodes) database.execute("PRAGMA page_size = 16384");
  database.execute("PRAGMA journal_mode = OFF");
  database.execute("PRAGMA synchronous = OFF");
  database.execute("BEGIN");
  database.execute(fmt::format("PRAGMA application_id = {}", application_id));
  database.execute(fmt::format("PRAGMA user_version = {}", format_version));
  auto write = [&](std::string_view name, const auto& rows) {
    write_table(database, name, std::span(rows.data(), rows.size()));
    // The disk can work while the next table is made.
    if (rows.size() > many_nodes) sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  };
  visit_tables(write, profile, Detail::source);
  database.execute("COMMIT");
}

}  // namespace

void write_profile(const profile::Profile& profile, const std::filesystem::path& path) {
  const std::filesystem::path unfinished = path.string().append(unfinished_suffix);
  unlink(unfinished.c_str());
  try {
    // Opened first, since a network file system may tell of a full disk only when it is synced.
    const Descriptor file(open(unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file) throw Error(std::strerror(errno));
    write_database(profile, unfinished, file);
    if (fdatasync(file.get()) != 0 || rename(unfinished.c_str(), path.c_str()) != 0) {
      throw Error(std::strerror(errno));
    }
  } catch (const Error& error) {
    unlink(unfinished.c_str());
    fail("cannot write {}: {}", path.string(), error.what());
  }
}

}  // namespace eaves::store
