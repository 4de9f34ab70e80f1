#include "launch/job.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process_status.hpp"
#include "base/text.hpp"

namespace eaves::launch {
namespace {

using Names = std::initializer_list<const char*>;

// Slurm numbers a batch script, and the shell that salloc opens, as steps from here on.
constexpr std::uint32_t first_special_step = 0xfffffff0;

// What one launcher's variables say of this process.
struct Claim {
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> size;
  std::string identity;  // equal in all ranks of the job, and in no other; empty if nothing is
};

bool is_set(const char* name) { return !environment_variable(name).empty(); }

// Of the first of these variables that holds one.
std::optional<std::uint32_t> number(Names names) {
  for (const char* name : names) {
    if (const auto value = parse_number<std::uint32_t>(environment_variable(name))) return value;
  }
  return {};
}

std::string values_of(Names names) {
  std::string values;
  for (const char* name : names)
    if (is_set(name)) values += fmt::format("{}={}\n", name, environment_variable(name));
  return values;
}

// FNV-1a, which every build computes alike.
std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

// Some names of jobs are unique only within an allocation. A requeued Slurm job keeps its id.
std::string within_allocation(const std::string& identity) {
  if (identity.empty()) return "";
  return identity + values_of({"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"});
}

Claim claim_of_user() {
  if (!is_set("EAVES_RANK")) return {};
  if (!number({"EAVES_RANK"}))
    fail("EAVES_RANK must be a whole number, not '{}'", environment_variable("EAVES_RANK"));
  return {number({"EAVES_RANK"}), std::nullopt, ""};
}

Claim claim_of_open_mpi() {
  return {number({"OMPI_COMM_WORLD_RANK"}), number({"OMPI_COMM_WORLD_SIZE"}),
          values_of({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                     "OMPI_MCA_orte_precondition_transports"})};
}

// MPICH's Hydra exports no name for a job. But its proxy, which is our ancestor, was told on its
// command line where mpiexec listens, and that is the same on every node.
std::string identity_from_hydra_proxy() {
  std::optional<ProcessStatus> status;
  for (pid_t pid = getppid(); (status = ProcessStatus::of(pid)); pid = status->parent) {
    const std::vector<std::string> words =
        split(file_text(fmt::format("/proc/{}/cmdline", pid)), '\0');
    if (words.empty() || !words.front().ends_with("pmi_proxy")) continue;
    std::string identity;
    for (std::size_t i = 1; i < words.size(); ++i)
      if (words[i - 1] == "--control-port" || words[i - 1] == "--pgid") identity += words[i] + '\n';
    // Ports are reused, so a job on one node is identified more surely by the proxy itself.
    if (number({"MPI_LOCALNRANKS"}) == number({"PMI_SIZE"})) {
      identity += fmt::format("{} {} {}", file_text("/proc/sys/kernel/random/boot_id"), pid,
                              status->start_ticks);
    }
    return identity;
  }
  return "";
}

// With -pmi-port, Hydra gives the rank as PMI_ID, and no size.
Claim claim_of_hydra() {
  if (!is_set("MPI_LOCALNRANKS")) return {};
  const std::string intels = values_of({"I_MPI_HYDRA_UUID"});
  return {number({"PMI_RANK", "PMI_ID"}), number({"PMI_SIZE"}),
          within_allocation(intels.empty() ? identity_from_hydra_proxy() : intels)};
}

// prterun's namespace has the host and the process id of the launcher.
Claim claim_of_prrte() {
  if (!is_set("PRTE_LAUNCHED")) return {};
  return {number({"PMIX_RANK"}), std::nullopt, values_of({"PMIX_NAMESPACE"})};
}

// A job's id is unique within its instance of Flux, and instances nest.
Claim claim_of_flux() {
  return {number({"FLUX_TASK_RANK"}), number({"FLUX_JOB_SIZE"}),
          within_allocation(values_of({"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"}))};
}

// Whether this is a command that was typed into the shell of `srun --pty`. That shell is task 0 of
// a step, and gives each command a process group of its own. A step that is started from there
// inherits SLURM_PTY_PORT, but has no terminal.
bool is_typed_into_slurm_task() {
  if (!is_set("SLURM_PTY_PORT") || number({"SLURM_PROCID"}) != 0) return false;
  const std::optional<std::uint32_t> task = number({"SLURM_TASK_PID"});
  return !task || (getpgid(static_cast<pid_t>(*task)) != getpgrp() &&
                   Descriptor(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
}

// SLURM_NTASKS is not used: it may be that of the allocation.
Claim slurm_step() {
  if (number({"SLURM_STEP_ID", "SLURM_STEPID"}).value_or(first_special_step) >= first_special_step)
    return {};
  return {number({"SLURM_PROCID"}), number({"SLURM_STEP_NUM_TASKS"}),
          within_allocation(values_of({"SLURM_STEP_ID", "SLURM_STEPID"}))};
}

// Cray's PALS, and any launcher that speaks PMI or PMIx. srun sets their variables too, if asked.
Claim claim_of_pmi() {
  const std::string_view pmix = environment_variable("PMIX_NAMESPACE");
  const bool is_from_srun = slurm_step().rank && (pmix.empty() || pmix.starts_with("slurm."));
  if (is_from_srun) return {};
  return {number({"PALS_RANKID", "PMI_RANK", "PMIX_RANK"}), number({"PMI_SIZE"}),
          within_allocation(values_of({"PALS_APID", "PMI_JOBID", "PMIX_NAMESPACE"}))};
}

Claim claim_of_srun() { return is_typed_into_slurm_task() ? Claim{} : slurm_step(); }

}  // namespace

// A launcher's ranks inherit the variables of whatever started its daemons, such as a step of
// Slurm. So the launchers that are usually the innermost come first.
std::optional<Job> this_job() {
  for (const auto ask : std::array{claim_of_user, claim_of_open_mpi, claim_of_hydra, claim_of_prrte,
                                   claim_of_flux, claim_of_pmi, claim_of_srun}) {
    const Claim claim = ask();
    const std::uint32_t size = claim.size.value_or(0);
    if (!claim.rank || (size != 0 && *claim.rank >= size)) continue;
    const std::string identity = claim.identity + values_of({"EAVES_JOB"});
    return Job{digest(identity + std::to_string(size)), *claim.rank, size,
               size == 1 || !identity.empty()};
  }
  return std::nullopt;
}

}  // namespace eaves::launch
