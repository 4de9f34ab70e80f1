#include "views/reports/roofs.hpp"

#include "cli/command.hpp"
#include "cli/output/output.hpp"
#include "machine/constant_cache.hpp"
#include "machine/host.hpp"
#include "machine/roof_cache.hpp"

namespace eaves::cli {
namespace {

class Roofs : public Command {
 public:
  Usage usage() override {
    const Options own{
        {"--refresh", "", "Measure again, and replace what is cached", &request_.refresh},
        {"--threads", "N", "Only for N threads (default: one, and all usable cores)",
         &request_.threads}};
    return {.name = "roofs",
            .purpose = "Show this machine's peak FLOP rates and bandwidths",
            .synopsis = "[OPTIONS]",
            .options = own + output_.options(),
            .epilogue = R"(The roofs are measured once, in about 6 seconds, and then cached.

Examples:
  eaves roofs
  eaves roofs --threads 4 --format json
  taskset -c 0-7 eaves roofs --refresh
)"};
  }

  int run() override {
    const machine::Machine host = machine::this_machine();
    request_.progress = progress_bar("measuring this machine's roofs");
    std::vector<machine::Roof> roofs = obtain_roofs(host, request_);
    const machine::Constants constants = obtain_constants(host, roofs);
    std::erase_if(roofs, [&](const machine::Roof& roof) {
      if (request_.threads != 0) return roof.threads != request_.threads;
      return roof.threads != 1 && roof.threads != host.cores;
    });
    output_.write(views::roofs_report(host, roofs, constants));
    return 0;
  }

 private:
  machine::RoofRequest request_;
  Output output_;
};

}  // namespace

std::unique_ptr<Command> roofs_command() { return std::make_unique<Roofs>(); }

}  // namespace eaves::cli
