"""How to build for each MPI, and how each launcher starts a job over both nodes."""

from dataclasses import dataclass
from pathlib import Path

from .commands import HOME, ROOT, shell

OPEN_MPI, MPICH, INTEL = HOME / "openmpi5", HOME / "mpich5", HOME / "intelmpi"


@dataclass(frozen=True)
class Mpi:
    prefix: Path
    headers: Path
    variables: str
    flags: str = "-lmpi"

    def build(self, folder: Path) -> None:
        shell(f'gcc -O2 -g "$1" -o exchange -I"$2/include" -L"$3/lib" -Wl,-rpath,"$3/lib" '
              f"-Wl,--allow-shlib-undefined {self.flags}",
              folder, ROOT / "tests/real/exchange.c", self.headers, self.prefix)


STANDARD_ABI = "-DMPI_ABI -lmpi_abi"
# Over UCX, MPICH hangs between these nodes even without Eaves.
OVER_TCP = "MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp"
OPEN_MPI_VARIABLES = ("OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm,tcp OMPI_MCA_mpi_yield_when_idle=1 "
                      "OMPI_MCA_coll=^ucc")
INTEL_VARIABLES = (f'FI_PROVIDER=tcp I_MPI_ROOT="{INTEL}" FI_PROVIDER_PATH="{INTEL}/lib" '
                   f'I_MPI_PIN=0 LD_LIBRARY_PATH="{INTEL}/lib"')
# Intel's runtime comes without headers, and has MPICH's ABI.
MPIS = {
    "openmpi5": Mpi(OPEN_MPI, OPEN_MPI, OPEN_MPI_VARIABLES),
    "mpich5": Mpi(MPICH, MPICH, OVER_TCP),
    "mpich5-abi": Mpi(MPICH, MPICH, OVER_TCP, STANDARD_ABI),
    "intel": Mpi(INTEL, MPICH, INTEL_VARIABLES),
    "intel-abi": Mpi(INTEL, MPICH, INTEL_VARIABLES, STANDARD_ABI),
}

# Each starts $ranks ranks, half of them on each node, and reaches the nodes by $ssh.
PRRTE = ('--allow-run-as-root --bind-to none --prtemca plm_ssh_agent "$ssh" -n $ranks '
         "--host node1:$((ranks / 2)),node2:$((ranks / 2))")
HYDRA = '-launcher ssh -launcher-exec "$ssh" -hosts node1,node2 -ppn $((ranks / 2)) -n $ranks'
LAUNCHERS = {
    "mpirun": f'"{OPEN_MPI}/bin/mpirun" {PRRTE}',
    "prterun": f'"{OPEN_MPI}/bin/prterun" {PRRTE} -x "OMPI_MCA_*"',
    "hydra": f'"{MPICH}/bin/mpiexec" {HYDRA}',
    "pmi-port": f'"{MPICH}/bin/mpiexec" -pmi-port {HYDRA}',
    "intel": f'"{INTEL}/bin/mpiexec" {HYDRA.replace("launcher", "bootstrap")}',
    "srun-pmi2": "srun --mpi=pmi2 --nodes=2 --ntasks=$ranks",
    "srun-pmix": "srun --mpi=pmix --nodes=2 --ntasks=$ranks",
}
