"""Fetches Slurm, the MPIs and an old system into build/clusters. Nothing is installed elsewhere."""

import shutil

from .commands import HOME, ROOT, shell

CONDA = {
    "openmpi5": "openmpi=5",
    "mpich5": "mpich=5",
    "intelmpi": "impi_rt",
    "old-root": "sysroot_linux-64=2.28 gcc_linux-64=12 bash coreutils sed",
}
DEBIAN = "slurmctld slurmd slurm-client munge"
SLURM = HOME / "slurm"
DOWNLOAD_S = 3600


def unpack_slurm() -> None:
    """Installing the packages would add users and services to the system."""
    unfinished = HOME / "debs"
    shutil.rmtree(unfinished, ignore_errors=True)
    (unfinished / "partial").mkdir(parents=True)
    shell(f"""apt-get -qq update
              apt-get -qq install --download-only --reinstall --no-install-recommends \\
                -o Dir::Cache::archives="$PWD" -o APT::Sandbox::User=root {DEBIAN}
              for deb in *.deb; do dpkg-deb --extract "$deb" tree; done
              for daemon in slurmctld slurmd slurmstepd; do
                ln -s $daemon-wlm tree/usr/sbin/$daemon
              done""", unfinished, patience_s=DOWNLOAD_S)
    (unfinished / "tree").rename(SLURM)
    shutil.rmtree(unfinished)


def install() -> None:
    HOME.mkdir(parents=True, exist_ok=True)
    shell("scripts/install-packages clusters", ROOT, patience_s=DOWNLOAD_S)
    if not SLURM.exists():
        unpack_slurm()
    for name, packages in CONDA.items():
        if not (HOME / name / ".complete").exists():
            shell(f"""micromamba create --yes --quiet --prefix "$1" --override-channels \\
                        --channel conda-forge {packages}
                      touch "$1/.complete" """, HOME, HOME / name, patience_s=DOWNLOAD_S)
