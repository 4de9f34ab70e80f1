#include "launch/job.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <fstream>
#include <initializer_list>
#include <string_view>
#include "base/text.hpp"

namespace eaves::launch {
namespace {

using Names = std::initializer_list<const char*>;

// Slurm numbers a batch script, and the shell that salloc opens, as steps from here on.
constexpr std::uint32_t first_special_step = 0xfffffff0;

// Of the first of these variables that holds one.
std::optional<std::uint32_t> number(Names names) {
  for (const char* name : names) {
    if (const auto value = parse_number<std::uint32_t>(environment_variable(name))) return value;
  }
  return {};
}

std::string values_of(Names names) {
  std::string values;
  for (const char* name : names) values.append(environment_variable(name)).push_back('\n');
  return values;
}

// FNV-1a, which every build computes alike.
std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::string start_time_of(pid_t pid) {
  constexpr std::size_t after_name = 20;  // the place of the start time among the fields
  const std::string status = file_text(fmt::format("/proc/{}/stat", pid));
  const std::vector<std::string> fields = split(status.substr(status.rfind(')') + 1), ' ');
  return fields.size() > after_name ? ' ' + fields[after_name] : "";
}

// Hydra exports no name for a job. But the proxy at the other end of PMI_FD was told on its command
// line where mpiexec listens, and that is the same on every node.
std::string hydra_identity() {
  ucred proxy{};
  socklen_t size = sizeof proxy;
  const std::optional<std::uint32_t> socket = number({"PMI_FD"});
  if (!socket || getsockopt(static_cast<int>(*socket), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
    return "";
  std::string identity;
  std::ifstream words(fmt::format("/proc/{}/cmdline", proxy.pid));
  for (std::string word; std::getline(words, word, '\0');) {
    if ((word == "--control-port" || word == "--pgid") && std::getline(words, word, '\0'))
      identity += word + '\n';
  }
  // Ports are reused, so a job on one node is identified more surely by the proxy itself.
  if (number({"MPI_LOCALNRANKS"}) == number({"PMI_SIZE"}))
    identity += std::to_string(proxy.pid) + start_time_of(proxy.pid);
  return identity;
}

std::optional<Job> job_of(Names rank_names, Names size_names, const std::string& identity) {
  const std::optional<std::uint32_t> rank = number(rank_names);
  const std::uint32_t size = number(size_names).value_or(0);
  if (!rank || (size != 0 && *rank >= size)) return {};
  return Job{digest(identity + values_of({"SLURM_JOB_ID"}) + std::to_string(size)), *rank, size};
}

}  // namespace

// An mpirun inside a Slurm job starts its daemons as a step, so the ranks inherit Slurm's
// variables for those. Hence the order.
std::optional<Job> this_job() {
  if (auto job = job_of({"OMPI_COMM_WORLD_RANK"}, {"OMPI_COMM_WORLD_SIZE"},
                        values_of({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                                   "OMPI_MCA_orte_precondition_transports"})))
    return job;

  const bool is_hydra = !environment_variable("MPI_LOCALNRANKS").empty();
  const std::string step = values_of({"SLURM_STEP_ID", "PMI_JOBID", "PMIX_NAMESPACE"});
  const Names step_size = {"PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"};
  if (auto job = job_of({"PMI_RANK", "PMIX_RANK"}, step_size, is_hydra ? hydra_identity() : step))
    return job;
  if (number({"SLURM_STEP_ID", "SLURM_STEPID"}).value_or(first_special_step) >= first_special_step)
    return {};
  return job_of({"SLURM_PROCID"}, step_size, step + values_of({"SLURM_STEPID"}));
}

}  // namespace eaves::launch
