#include "store/result_file.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "store/sqlite.hpp"

namespace eaves::store {
namespace {

namespace fs = std::filesystem;
using profile::Node;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// More than one batch of rows, and a remainder.
constexpr std::uint32_t loop_nodes = 150;

profile::Profile example() {
  profile::Profile p;
  p.run = {
      .command = {"./a b", "", "\xff"}, .host = "h", .exit_code = -1, .rank = 3, .notes = {"cut"}};
  p.machine = {"cpu", "kind", 8};
  p.roofs = {{machine::Roof::Kind::memory, {machine::Resource::l2}, {}, 2, 0.1, 0.01}};
  const profile::Location at{p.files.add({"/a.c"}), 7};
  const auto function = p.functions.add({"f", "(int)", {}, at});
  const auto loop = p.loops.add({function, p.modules.add({"/a", "ab"}), 0xffff'ffff'ff60'0000, at});
  const auto thread = p.threads.add({42, 1});
  auto node = p.nodes.add({.function = function});
  for (std::uint32_t i = 0; i < loop_nodes; ++i) {
    node = p.nodes.add({node, Node::Kind::loop, function, loop});
    p.tallies.push_back({.node = node, .thread = thread, .instructions = (1LL << 62) + i});
  }
  p.mixes = {{node, {{isa::Operation::fma, isa::Precision::bf16, isa::Width::tile}, 1, 2, 3, 4}}};
  p.excerpts = {{at, "x += y;"}};
  return p;
}

class ResultFile : public testing::Test {
 protected:
  ResultFile() { write_profile(example(), path_); }
  ~ResultFile() override { fs::remove_all(path_.parent_path()); }

  void expect_refusal(const std::string& reason) const {
    EXPECT_THAT([&] { read_profile(path_); },
                ThrowsMessage<Error>(AllOf(HasSubstr(path_), HasSubstr(reason))));
  }

  void expect_refusal_after(const std::string& sql, const std::string& reason) const {
    write_profile(example(), path_);
    Database(path_, Database::Mode::create).execute(sql);
    expect_refusal(reason);
  }

  std::string folder_ = fs::temp_directory_path() / "eaves-test-XXXXXX";
  fs::path path_ = fs::path(mkdtemp(folder_.data())) / "rank-0.sqlite";
};

TEST_F(ResultFile, ReadsBackWhatWasWritten) {
  const profile::Profile p = read_profile(path_);
  EXPECT_THAT(p.run.command, ElementsAre("./a b", "", "\xff"));
  EXPECT_EQ(p.run.exit_code, -1);
  EXPECT_EQ(p.run.rank, 3);
  EXPECT_EQ(p.roofs.at(0).kind, machine::Roof::Kind::memory);
  EXPECT_EQ(p.roofs.at(0).limit.name(), "L2");
  EXPECT_EQ(p.roofs.at(0).value, 0.1);
  EXPECT_FALSE(p.functions.at(0).module);
  EXPECT_EQ(p.loops.at(0).offset, 0xffff'ffff'ff60'0000);
  EXPECT_FALSE(p.nodes.at(0).parent);
  ASSERT_EQ(p.tallies.size(), loop_nodes);
  for (std::uint32_t i = 0; i < loop_nodes; ++i) {
    EXPECT_EQ(p.tallies[i].node.index, i + 1);
    EXPECT_EQ(p.tallies[i].instructions, (1LL << 62) + i);
  }
  EXPECT_EQ(p.mixes.at(0).mix.kind, example().mixes[0].mix.kind);
  EXPECT_EQ(p.excerpts.at(0).text, "x += y;");
  EXPECT_TRUE(read_profile(path_, Detail::tree).excerpts.empty());
}

// A file that is marked as version 1 is read without the columns that version 2 added.
TEST_F(ResultFile, DerivesKindsFromNamesOnlyInVersion1) {
  using Function = profile::Function::Kind;
  using Module = profile::Module::Kind;
  const std::vector<std::tuple<std::string, Function, std::string, Module>> rows{
      {"main", Function::named, "/a", Module::file},
      {"[a+0x10]", Function::unnamed, "/a", Module::file},
      {"time", Function::named, "[vdso]", Module::vdso},
      {"[generated]", Function::unnamed, "[generated]", Module::generated},
      {"[kernel]", Function::stand_in, "[kernel]", Module::kernel},
      {"[signal]", Function::stand_in, "[signal]", Module::stand_in},
      {"[eaves]", Function::overhead, "[eaves]", Module::stand_in},
      {"[region solve]", Function::region, "[regions]", Module::stand_in}};
  profile::Profile p;
  for (const auto& [name, kind, path, module] : rows)
    p.functions.add({name, "", p.modules.add({path})});
  const auto gather = p.functions.add({.name = "MPI_Igatherv", .is_mpi = true});
  const auto local = p.functions.add({.name = "MPI_Reduce_local", .is_mpi = true});
  p.run.notes = {"cut",
                 "--only found no function or region 'it's' in what was measured, so it left "
                 "nothing out; did you mean 'its'?"};
  write_profile(p, path_);

  p = read_profile(path_);
  for (const profile::Function& function : p.functions) EXPECT_EQ(function.kind, Function::named);
  EXPECT_FALSE(p.run.only_is_ignored);

  Database(path_, Database::Mode::create).execute("PRAGMA user_version = 1");
  p = read_profile(path_);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(std::tie(p.functions.at(i).name, p.functions.at(i).kind, p.modules.at(i).path,
                       p.modules.at(i).kind),
              rows[i]);
  }
  EXPECT_TRUE(p.functions[gather].is_collective);
  EXPECT_FALSE(p.functions[local].is_collective);
  EXPECT_THAT(p.run.notes, ElementsAre("cut"));
  EXPECT_THAT(p.run.unmatched, ElementsAre("it's"));
  EXPECT_TRUE(read_profile(path_, Detail::run).run.only_is_ignored);
}

TEST_F(ResultFile, RefusesWhatIsNewerOrNotOurs) {
  expect_refusal_after("PRAGMA user_version = 1000", "use a newer Eaves");
  expect_refusal_after("PRAGMA application_id = 0", "not a result");
}

TEST_F(ResultFile, RefusesRowsThatDoNotFitTogether) {
  expect_refusal_after("UPDATE tallies SET node = 999", "impossible node");
  expect_refusal_after("UPDATE tallies SET thread = NULL", "impossible thread");
  expect_refusal_after("UPDATE mixes SET width = 'wide'", "impossible width");
  expect_refusal_after("UPDATE roofs SET name = 'L9'", "impossible name");
  expect_refusal_after("UPDATE nodes SET parent = id", "tree");
  expect_refusal_after("UPDATE nodes SET loop = NULL", "tree");
  expect_refusal_after("DELETE FROM tallies WHERE id = 5", "missing");
  expect_refusal_after("DELETE FROM run", "one run");
  expect_refusal_after("DROP TABLE lines", "damaged");
}

TEST_F(ResultFile, RefusesAFileThatWasCutShort) {
  for (const std::uintmax_t size :
       {fs::file_size(path_) - 1, fs::file_size(path_) / 2, 50UL, 0UL}) {
    fs::resize_file(path_, size);
    expect_refusal("damaged");
  }
}

TEST_F(ResultFile, LeavesNothingWhenThereIsNoRoom) {
  fs::remove(path_);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{10'000, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(write_profile(example(), path_), Error);
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_TRUE(fs::is_empty(path_.parent_path()));
}

}  // namespace
}  // namespace eaves::store
