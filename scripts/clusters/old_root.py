"""The tutorial, from the tarball, without root, in a root file system with RHEL 8's glibc."""

import re
import shutil
from pathlib import Path

from .cluster import Cluster
from .commands import HOME, ROOT, expect, shell

NOBODY = 65534
TUTORIAL_FLOP = 2 * 800**3 + 800
# A block that the tests leave out has a comment on the line before it.
COMMANDS = re.compile(r"(?<!-->\n)^```sh\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# The compiler and the shell know their own prefix, which is therefore mounted at the same path.
ENTER = f"""
tools=$1 eaves=$2 sysroot=$1/x86_64-conda-linux-gnu/sysroot
mkdir -p root/{{bin,dev,proc,sys,tmp,lib64,usr,opt/eaves,home}} "root$tools"
mount --bind "$tools" "root$tools"
mount --bind -o ro "$eaves" root/opt/eaves
mount --bind home root/home
for name in lib64 usr; do mount --bind -o ro "$sysroot/$name" root/$name; done
for name in dev proc sys; do mount --rbind /$name root/$name; done
mount -t tmpfs tmpfs root/tmp
ln -s "$tools/bin/bash" root/bin/sh
ln -s "$tools/bin/x86_64-conda-linux-gnu-gcc" root/bin/cc
exec chroot --userspec={NOBODY}:{NOBODY} --groups= root "$tools/bin/env" -i --chdir=/home \\
  HOME=/home PATH="/opt/eaves/bin:/bin:$tools/bin:/usr/bin" sh -e steps
"""


def check_tutorial(cluster: Cluster, folder: Path) -> str:
    prefix = cluster.eaves.parents[1]
    expect((prefix / "libexec/eaves/lib").is_dir(), "this check takes the tarball")
    home = folder / "home"
    home.mkdir()
    shell("""gcc=$1/bin/x86_64-conda-linux-gnu-gcc
             "$gcc" -I"$2/programs/include" "$2/old_kernel/as_linux_4_18.c" -o as_linux_4_18
             "$gcc" -I"$2/programs/include" -DCAP_PERFMON=38 "$2/survey/restrict.c" -o restrict""",
          home, HOME / "old-root", ROOT / "tests")
    (home / "steps").write_text("\n".join([
        "getconf GNU_LIBC_VERSION; id -u",
        *COMMANDS.findall((prefix / "share/doc/eaves/docs/tutorial.md").read_text()),
        "EAVES_OLDEST_KERNEL=1 ./as_linux_4_18 eaves run -o old-kernel.eaves -- ./product",
        "./restrict preloaded eaves survey -o survey.eaves -- ./product"]))
    shutil.chown(home, NOBODY, NOBODY)
    output = shell('unshare --mount bash -ec "$1" bash "${@:2}"', folder, ENTER, HOME / "old-root",
                   prefix, patience_s=900)
    (folder / "output").write_text(output)
    expect(output.startswith(f"glibc 2.28\n{NOBODY}\n"), f"it began with {output[:40]!r}")
    for name in ("before", "after", "old-kernel"):
        (summary,) = cluster.view(home / f"{name}.eaves", "summary")
        expect(summary["complete"] and summary["flop"] == TUTORIAL_FLOP,
               f"{name}.eaves has {summary['flop']} FLOP")
    hottest = cluster.view(home / "survey.eaves", "bottom-up")[0]
    expect(hottest["name"] == "multiply", f"the survey's hottest function is {hottest['name']}")
    return f"glibc 2.28, user {NOBODY}, {TUTORIAL_FLOP:,} FLOP"
