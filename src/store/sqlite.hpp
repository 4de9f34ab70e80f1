// These classes own an SQLite connection and a statement. A failure throws with SQLite's message.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace eaves::store {

class Statement {
 public:
  Statement(sqlite3* database, const std::string& sql);

  // Returns whether there is another row. After the last, the statement can be bound and run again.
  bool step();

  [[nodiscard]] sqlite3_stmt* get() const { return handle_.get(); }
  [[nodiscard]] std::int64_t integer(int column) const {
    return sqlite3_column_int64(get(), column);
  }
  [[nodiscard]] std::string_view text(int column) const;

 private:
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> handle_{nullptr, sqlite3_finalize};
};

// Takes no locks: a file has one writer, and no reader before it is whole.
class Database {
 public:
  enum class Mode : std::uint8_t { read, create };

  Database(const std::filesystem::path& path, Mode mode);

  [[nodiscard]] Statement prepare(const std::string& sql) const { return {handle_.get(), sql}; }
  void execute(const std::string& sql) const { prepare(sql).step(); }
  [[nodiscard]] std::int64_t pragma(std::string_view name) const;

 private:
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, sqlite3_close};
};

}  // namespace eaves::store
