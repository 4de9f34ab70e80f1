#include "collect/source/fortran_loops.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "collect/source/do_constructs.hpp"

namespace eaves::collect {
namespace {

// A machine loop, with the lines of its neighbours in the same function and file.
struct MachineLoop {
  std::uint32_t line = 0;
  std::vector<std::uint32_t> outer_lines;  // already moved
  std::vector<std::uint32_t> inner_lines;  // of the loops directly inside it, not yet moved
};

// The constructs that hold `line`, outermost first, from the outermost OpenMP one on.
std::vector<const DoConstruct*> openmp_nest(std::span<const DoConstruct> all, std::uint32_t line) {
  std::vector<const DoConstruct*> nest;
  for (const DoConstruct& construct : all) {
    if (construct.holds(line) && (construct.is_openmp || !nest.empty())) nest.push_back(&construct);
  }
  return nest;
}

// Outside OpenMP, only an innermost loop loses its line.
std::uint32_t serial_do_line_of(const MachineLoop& loop, std::span<const DoConstruct> all) {
  std::uint32_t innermost = 0;
  for (const DoConstruct& construct : all) {
    if (construct.holds(loop.line)) innermost = std::max(innermost, construct.do_line);
  }
  const bool is_free = innermost != 0 && std::ranges::count(loop.outer_lines, innermost) == 0;
  return is_free && loop.inner_lines.empty() ? innermost : loop.line;
}

// The loop comes from the outermost construct around its line that no outer machine loop has
// claimed. If all are claimed, it comes from an array assignment, and keeps its line.
std::uint32_t do_line_of(const MachineLoop& loop, std::span<const DoConstruct> all) {
  const std::vector<const DoConstruct*> nest = openmp_nest(all, loop.line);
  if (nest.empty()) return serial_do_line_of(loop, all);
  const DoConstruct* innermost = nest.back();
  // A loop inside this one lies no deeper in the source, so this one has borrowed its line.
  const bool has_line_of_inner_loop =
      std::ranges::any_of(loop.inner_lines, [&](std::uint32_t line) {
        const std::vector<const DoConstruct*> its_nest = openmp_nest(all, line);
        return !its_nest.empty() && its_nest.size() <= nest.size();
      });
  if (loop.line == innermost->do_line && !has_line_of_inner_loop) return loop.line;

  const DoConstruct* outer = nullptr;
  for (const DoConstruct* construct : nest) {
    const auto copies = std::ranges::count(loop.outer_lines, construct->do_line);
    const bool is_innermost = construct == innermost;
    if (construct->is_openmp) {
      const bool is_in_chunk = copies == 1 && construct->is_chunked &&
                               (is_innermost || has_line_of_inner_loop || construct->is_collapsed);
      // With one iteration for each thread, an outer construct is no machine loop at all.
      const bool is_passed_over = !is_innermost && innermost->is_openmp &&
                                  loop.inner_lines.empty() && !construct->is_collapsed;
      if ((copies == 0 || is_in_chunk) && !is_passed_over) return construct->do_line;
    } else if (is_innermost && copies == 0 && outer->is_openmp && !outer->is_collapsed) {
      return construct->do_line;
    }
    outer = construct;
  }
  return loop.line;
}

}  // namespace

void move_loops_to_do_lines(profile::Profile& profile, SourceFiles& sources) {
  Table<std::uint8_t, profile::File> is_fortran;
  for (const profile::File& file : profile.files)
    is_fortran.add(is_fortran_source(file.path) ? 1 : 0);

  std::vector<profile::LoopId> order;  // outer loops first
  std::map<profile::LoopId, profile::LoopId> outer_of;
  std::map<profile::LoopId, MachineLoop> loops;
  for (const profile::Node& node : profile.nodes) {
    if (!node.loop || !node.parent) continue;
    const profile::Location at = profile.loops[node.loop].location;
    if (!at.file || is_fortran[at.file] == 0) continue;
    if (!loops.try_emplace(node.loop, MachineLoop{at.line}).second) continue;
    order.push_back(node.loop);
    const profile::LoopId outer = profile.nodes[node.parent].loop;
    if (outer && outer != node.loop && profile.loops[outer].location.file == at.file) {
      outer_of[node.loop] = outer;
      loops[outer].inner_lines.push_back(at.line);
    }
  }

  std::map<profile::FileId, std::vector<DoConstruct>> constructs;
  for (const profile::LoopId id : order) {
    profile::Location& at = profile.loops[id].location;
    const auto [of_file, is_new] = constructs.try_emplace(at.file);
    if (is_new) {
      of_file->second =
          do_constructs(sources.of(at.file).lines, has_fixed_form(profile.files[at.file].path));
    }
    MachineLoop& loop = loops[id];
    if (const auto outer = outer_of.find(id); outer != outer_of.end()) {
      loop.outer_lines = loops[outer->second].outer_lines;
      loop.outer_lines.push_back(profile.loops[outer->second].location.line);
    }
    at.line = do_line_of(loop, of_file->second);
  }
}

}  // namespace eaves::collect
