#include "machine/cgroup.hpp"

#include "sandbox.hpp"

namespace eaves::machine {
namespace {

using Cgroup = Sandbox;

TEST_F(Cgroup, NoFilesMeanNoLimits) {
  EXPECT_FALSE(cgroup_cpus(root));
  EXPECT_FALSE(cgroup_memory_bytes(root));
}

TEST_F(Cgroup, Version2TakesTheTightestAncestor) {
  write("proc/self/cgroup", "0::/slurm/job:7/step\n");
  write("sys/fs/cgroup/slurm/cpu.max", "800000 100000\n");
  write("sys/fs/cgroup/slurm/job:7/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/slurm/job:7/step/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/slurm/memory.max", "4096\n");
  write("sys/fs/cgroup/slurm/job:7/memory.max", "8192\n");
  write("sys/fs/cgroup/slurm/job:7/step/memory.max", "max\n");
  EXPECT_EQ(cgroup_cpus(root), 1.5);
  EXPECT_EQ(cgroup_memory_bytes(root), 4096);
}

TEST_F(Cgroup, Version1InAContainerThatSeesOnlyItsOwnGroup) {
  write("proc/self/cgroup", "4:memory:/docker/a\n3:cpuset:/other\n2:cpu,cpuacct:/docker/a\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
  EXPECT_EQ(cgroup_cpus(root), 3.0);
  EXPECT_EQ(cgroup_memory_bytes(root), 1 << 30);
}

TEST_F(Cgroup, Version1WithoutAQuota) {
  write("proc/self/cgroup", "1:cpu:/\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_FALSE(cgroup_cpus(root));
}

}  // namespace
}  // namespace eaves::machine
