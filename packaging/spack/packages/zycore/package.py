from spack.package import CMakePackage, depends_on, license, version


class Zycore(CMakePackage):
    """The base library of Zydis."""

    homepage = "https://github.com/zyantific/zycore-c"
    git = "https://github.com/zyantific/zycore-c.git"

    license("MIT")
    version("1.4.1", tag="v1.4.1")

    depends_on("c", type="build")
    depends_on("cxx", type="build")

    def cmake_args(self) -> list[str]:
        return [self.define("CMAKE_POSITION_INDEPENDENT_CODE", True)]
