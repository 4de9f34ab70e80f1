"""A login node and two compute nodes, made of namespaces, with Slurm on them.

The script itself is the login node. Each compute node has its own network, host name, boot id,
/tmp, /dev/shm and monotonic clock. All share the checkout's file system.
"""

import json
import os
import subprocess
import uuid
from pathlib import Path
from typing import Any

from .commands import expect, shell, wait_until
from .software import SLURM

CLOCK_OFFSETS_S = {"node1": 5000, "node2": 700}
ADDRESSES = {"login": "10.77.0.1", "node1": "10.77.0.11", "node2": "10.77.0.12"}
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

SLURM_CONF = """\
ClusterName=eaves
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdSpoolDir=/tmp/slurmd
SlurmdPidFile=/tmp/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
MailProg=/bin/true
Epilog={folder}/wipe
NodeName=node[1-2] CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


class Cluster:
    def __init__(self, work: Path, eaves: Path):
        self.folder = work / "cluster"
        self.eaves = eaves
        self.remote_shell = self.folder / "ssh"
        self._daemons: list[subprocess.Popen[bytes]] = []
        self._has_slurm = False

    def __enter__(self) -> "Cluster":
        expect(os.getppid() == 1, "the cluster is only set up in namespaces of its own")
        self.folder.mkdir()
        os.environ.clear()
        os.environ.update(PATH=f"{self.eaves.parent}:{PATH}", HOME=str(self.folder), LANG="C.UTF-8")
        (self.folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
            f"{address} {name}\n" for name, address in ADDRESSES.items()))
        shell(f"""hostname login
                  mount --bind hosts /etc/hosts
                  mount -t overlay -o "lowerdir=$1/usr:/usr" overlay /usr
                  ip link set lo up
                  ip link add switch up type bridge
                  ip address add {ADDRESSES["login"]}/24 dev switch""", self.folder, SLURM)
        for name in CLOCK_OFFSETS_S:
            self._add_node(name)
        # Launchers take this for ssh. Like ssh, it passes on no variables.
        self._write_script("ssh", f"""while [[ $1 == -* ]]; do shift; done
            exec env -i PATH={PATH} HOME="$HOME" "{self.folder}/on-$1" bash -c "${{*:2}}" """)
        return self

    def __exit__(self, *error: object) -> None:
        for daemon in reversed(self._daemons):
            daemon.terminate()
            try:
                daemon.wait(10)
            except subprocess.TimeoutExpired:
                daemon.kill()

    def need_slurm(self) -> None:
        """Starts Slurm at the first call. After each job, it wipes the nodes' /dev/shm."""
        if self._has_slurm:
            return
        self._has_slurm = True
        (self.folder / "slurm.conf").write_text(SLURM_CONF.format(folder=self.folder))
        # slurmd insists on a plugin for cgroups. This one touches none until it is asked to.
        (self.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        os.environ["SLURM_CONF"] = str(self.folder / "slurm.conf")
        self._write_script("wipe", "/usr/bin/find /dev/shm -mindepth 1 -delete")
        shell("mungekey --keyfile=munge.key", self.folder)
        munge = self.folder / "munge"
        self._start("munged", "munged", "--foreground", "--force", f"--key-file={munge}.key",
                    f"--socket={munge}.socket", f"--pid-file={munge}.pid",
                    f"--seed-file={munge}.seed")
        wait_until((self.folder / "munge.socket").exists, "munged listens")
        self._start("slurmctld", "slurmctld", "-D")
        for name in CLOCK_OFFSETS_S:
            self._start(f"slurmd-{name}", self.folder / f"on-{name}", "slurmd", "-D")
        wait_until(self.is_idle, "both nodes are idle")

    def is_idle(self) -> bool:
        expect(all(daemon.poll() is None for daemon in self._daemons),
               f"a daemon has ended; the logs are in {self.folder}")
        return shell("sinfo --noheader --Node --format=%t || true", self.folder) == "idle\nidle\n"

    def view(self, result: Path, name: str, *options: str) -> list[dict[str, Any]]:
        text = shell('eaves report "$@" --format json', result.parent, result, "--view", name,
                     *options)
        return list(json.JSONDecoder().raw_decode(text, text.index("{"))[0]["rows"])

    def _write_script(self, name: str, text: str) -> None:
        (self.folder / name).write_text(f"#!/bin/bash\n{text}\n")
        (self.folder / name).chmod(0o755)

    def _start(self, name: str, *command: object) -> int:
        with open(self.folder / f"{name}.log", "w") as log:
            self._daemons.append(subprocess.Popen(
                list(map(str, command)), cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log,
                stderr=log))
        return self._daemons[-1].pid

    def _add_node(self, name: str) -> None:
        """A sleeping process holds the namespaces, and the script on-NAME enters them."""
        pid = self._start(name, "unshare", "--net", "--uts", "--mount", "--ipc", "--time",
                          "--monotonic", CLOCK_OFFSETS_S[name], "sleep", "infinity")
        wait_until(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n", f"{name} exists")
        self._write_script(f"on-{name}", f"""exec nsenter --target {pid} --net --uts --mount \\
            --ipc --time=/proc/{pid}/ns/time_for_children env --chdir="$PWD" "$@" """)
        (self.folder / f"{name}.boot").write_text(f"{uuid.uuid4()}\n")
        shell(f"""ip link add {name} master switch up type veth peer name eth0 netns {pid}
                  ./on-{name} bash -ec '
                    hostname {name}
                    mount -t sysfs sysfs /sys
                    mount -t tmpfs -o size=4G tmpfs /dev/shm
                    mount -t tmpfs tmpfs /tmp
                    mkdir /tmp/slurmd
                    mount --bind {name}.boot /proc/sys/kernel/random/boot_id
                    ip link set lo up
                    ip link set eth0 up
                    ip address add {ADDRESSES[name]}/24 dev eth0'""", self.folder)
