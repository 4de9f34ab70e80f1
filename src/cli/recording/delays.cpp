#include "cli/recording/delays.hpp"

#include "views/units.hpp"

namespace eaves::cli {

void Delays::add_to(views::Report& summary, std::int64_t elapsed_ns) const {
  using namespace std::chrono_literals;
  const Clock::duration total = Clock::now() - start;
  const std::chrono::nanoseconds elapsed(elapsed_ns);
  if (total - elapsed < std::max<Clock::duration>(500ms, elapsed / 10)) return;

  const auto text = [](std::chrono::duration<double> time) {
    return views::format(time.count(), views::Unit::seconds);
  };
  std::vector<std::string> parts;
  const auto add = [&](Clock::duration time, const char* activity) {
    if (time >= 50ms) parts.push_back(text(time) + activity);
  };
  add(roofs, " measuring roofs");
  add(program, " running the program");
  add(lingering, " waiting for child processes");
  add(total - program - roofs - lingering, " collecting");
  auto& facts = std::get<views::Facts>(summary.sections.front().body);
  facts.insert(facts.begin() + 1, {"In all", text(total), views::join(parts, ", ")});
}

}  // namespace eaves::cli
