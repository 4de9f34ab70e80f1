#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "profile/shape.hpp"
#include "store/result_file.hpp"
#include "store/schema.hpp"
#include "store/sqlite.hpp"
#include "store/upgrade.hpp"

namespace eaves::store {
namespace {

constexpr std::uint32_t most_ranks = 1 << 24;

// How many rows the tables that ids refer to have so far.
template <typename T>
std::size_t size_of(const profile::Profile& profile) {
  std::size_t size = 0;
  auto find = [&](std::string_view, const auto& rows) {
    if constexpr (Is<std::remove_reference_t<decltype(rows)>, Table<T>>) size = rows.size();
  };
  visit_tables(find, profile, Detail::source);
  return size;
}

// Fills one field after another from the current row, whose first column is its id.
struct Fetch {
  const Statement& statement;
  const profile::Profile& profile;
  int index = 0;

  void operator()(std::string_view name, auto&& field) {
    ++index;
    if (!fetch(field)) fail("a row has an impossible {}", name);
  }

  template <std::integral T>
  bool fetch(T& value) const {
    value = static_cast<T>(statement.integer(index));
    return true;
  }
  // A process that was killed between two increments can leave a derived count just below zero.
  bool fetch(std::int64_t& count) const {
    count = std::max<std::int64_t>(statement.integer(index), 0);
    return count == statement.integer(index) || !profile.run.complete;
  }
  [[nodiscard]] bool fetch(Signed<std::int64_t> number) const {
    number.value = statement.integer(index);
    return true;
  }
  bool fetch(double& value) const {
    value = sqlite3_column_double(statement.get(), index);
    return std::isfinite(value) && value >= 0;
  }
  bool fetch(std::string& text) const {
    text = statement.text(index);
    return true;
  }
  bool fetch(std::vector<std::uint8_t>& bytes) const {
    const auto* first =
        static_cast<const std::uint8_t*>(sqlite3_column_blob(statement.get(), index));
    bytes.assign(first, first + sqlite3_column_bytes(statement.get(), index));
    return true;
  }
  bool fetch(machine::Limit& limit) const {
    const std::optional<machine::Limit> named = machine::limit_named(statement.text(index));
    limit = named.value_or(limit);
    return named.has_value();
  }
  template <typename T>
  bool fetch(Id<T>& id) const {
    return fetch(MayBeNone{id}) && id;
  }
  template <typename T>
  [[nodiscard]] bool fetch(MayBeNone<Id<T>> optional) const {
    const auto row = static_cast<std::uint64_t>(statement.integer(index));
    if (row != 0) optional.id = {static_cast<std::uint32_t>(row - 1)};
    return row <= size_of<T>(profile);
  }
  template <typename E>
  [[nodiscard]] bool fetch(Named<E> named) const {
    const auto found = std::ranges::find(named.names, statement.text(index));
    named.value = static_cast<E>(found - named.names.begin());
    return found != named.names.end();
  }
  bool fetch(isa::Operation& operation) const {
    return take(isa::class_named(statement.text(index), "", "scalar"), &isa::Class::operation,
                operation);
  }
  bool fetch(isa::Precision& precision) const {
    return take(isa::class_named("add", statement.text(index), "scalar"), &isa::Class::precision,
                precision);
  }
  bool fetch(isa::Width& width) const {
    return take(isa::class_named("add", "", statement.text(index)), &isa::Class::width, width);
  }

  template <typename Part>
  static bool take(const std::optional<isa::Class>& kind, Part isa::Class::*member, Part& part) {
    if (kind) part = (*kind).*member;
    return kind.has_value();
  }
};

// Fills one table after another from a file of format `version`.
struct ReadTable {
  const Database& database;
  const profile::Profile& profile;
  std::int64_t version;

  template <typename Row>
  void operator()(std::string_view name, std::vector<Row>& rows) const {
    Statement count = database.prepare(fmt::format("SELECT count(*) FROM {}", name));
    if (count.step()) rows.reserve(count.integer(0));
    Statement select = database.prepare(
        fmt::format("SELECT id, {} FROM {} ORDER BY id", column_list<Row>(version), name));
    while (select.step()) {
      Fetch fetch{select, profile};
      visit_columns(fetch, rows.emplace_back(), version);
      if (select.integer(0) != std::ssize(rows)) fail("rows are missing from its {}", name);
    }
  }

  template <typename Row>
  void operator()(std::string_view name, std::span<Row> only) const {
    std::vector<Row> rows;
    (*this)(name, rows);
    if (rows.size() != 1) fail("it does not describe one {}", name);
    only.front() = std::move(rows.front());
  }
};

}  // namespace

profile::Profile read_profile(const std::filesystem::path& path, Detail detail) {
  if (access(path.c_str(), R_OK) != 0) fail_with_errno("cannot read " + path.string());
  std::int64_t version = 0;
  try {
    const Database database(path, Database::Mode::read);
    if (database.pragma("application_id") != application_id) fail("it is not a result of Eaves");
    version = database.pragma("user_version");
    if (version < 1) fail("it has no format version");
    if (version <= format_version) {
      // SQLite would fill the rest of a last page with zeros.
      if (std::filesystem::file_size(path) % database.pragma("page_size") != 0)
        fail("it is cut short");
      profile::Profile profile;
      const ReadTable read{database, profile, version};
      visit_tables(read, profile, detail, version);
      if (!profile::is_well_formed(profile.nodes)) fail("its nodes do not form a tree");
      if (profile.run.world_size > most_ranks) fail("its job has an impossible size");
      if (version == 1) upgrade_from_version_1(profile);
      return profile;
    }
  } catch (const Error& error) {
    fail("{} is damaged: {}", path.string(), error.what());
  }
  fail("{} has format version {}, and this Eaves reads up to version {}; use a newer Eaves",
       path.string(), version, format_version);
}

}  // namespace eaves::store
