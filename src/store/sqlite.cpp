#include "store/sqlite.hpp"

#include <cstring>

#include "base/error.hpp"

namespace eaves::store {
namespace {

[[noreturn]] void fail_in(sqlite3* database) {
  const int code = sqlite3_errcode(database);
  const int cause = sqlite3_system_errno(database);
  const bool system_knows_more = cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
  throw Error(system_knows_more ? std::strerror(cause) : sqlite3_errmsg(database));
}

}  // namespace

Statement::Statement(sqlite3* database, const std::string& sql) {
  sqlite3_stmt* handle = nullptr;
  if (sqlite3_prepare_v2(database, sql.c_str(), -1, &handle, nullptr) != SQLITE_OK) {
    fail_in(database);
  }
  handle_.reset(handle);
}

bool Statement::step() {
  const int outcome = sqlite3_step(get());
  if (outcome == SQLITE_ROW) return true;
  if (outcome != SQLITE_DONE) fail_in(sqlite3_db_handle(get()));
  sqlite3_reset(get());
  return false;
}

std::string_view Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(get(), column))};
}

Database::Database(const std::filesystem::path& path, Mode mode) {
  const int access =
      mode == Mode::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  // A relative path that starts with "file:" would be taken for a URI.
  const int outcome = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &handle,
                                      access | SQLITE_OPEN_NOMUTEX, "unix-none");
  handle_.reset(handle);
  if (outcome != SQLITE_OK) fail_in(handle);
  // Results travel between people, and a view in place of a table could run for ever.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
}

std::int64_t Database::pragma(std::string_view name) const {
  Statement statement = prepare(fmt::format("PRAGMA {}", name));
  return statement.step() ? statement.integer(0) : 0;
}

}  // namespace eaves::store
