// The MPI job that this process was started as a rank of, told from what launchers put in the
// environment. No launcher is spoken to: Hydra would take the process for an MPI program.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace eaves::launch {

struct Job {
  // The same in all ranks. It is a digest, because it is stored and launchers' keys are secret.
  std::string id;
  std::uint32_t rank = 0;
  std::uint32_t size = 0;  // 0 if the launcher does not say
  // If false, the launcher gives nothing that tells this job from another of its size.
  bool is_identified = true;
};

// Knows Open MPI, PRRTE, MPICH's and Intel's Hydra, Flux, PALS, other PMI and PMIx launchers, and
// Slurm's srun. EAVES_RANK and EAVES_JOB stand in for any other.
std::optional<Job> this_job();

// Whether `command` starts with mpirun or its like.
bool is_launcher(const std::vector<std::string>& command);

// Such a command with `words` put before each program that it starts.
std::vector<std::string> before_each_program(const std::vector<std::string>& command,
                                             const std::vector<std::string>& words);

}  // namespace eaves::launch
