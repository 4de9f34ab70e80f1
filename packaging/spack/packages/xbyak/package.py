from spack.package import CMakePackage, depends_on, license, version


class Xbyak(CMakePackage):
    """An assembler for x86, in C++ headers."""

    homepage = "https://github.com/herumi/xbyak"
    git = "https://github.com/herumi/xbyak.git"

    license("BSD-3-Clause")
    version("6.68", tag="v6.68")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
