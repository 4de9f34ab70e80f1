from spack.package import CMakePackage, depends_on, license, version


class Zydis(CMakePackage):
    """A decoder and encoder for x86."""

    homepage = "https://github.com/zyantific/zydis"
    git = "https://github.com/zyantific/zydis.git"

    license("MIT")
    version("4.0.0", tag="v4.0.0")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("zycore@1.4")

    def cmake_args(self) -> list[str]:
        return [self.define("CMAKE_POSITION_INDEPENDENT_CODE", True),
                self.define("ZYAN_SYSTEM_ZYCORE", True),
                self.define("ZYDIS_BUILD_EXAMPLES", False),
                self.define("ZYDIS_BUILD_TOOLS", False),
                self.define("ZYDIS_BUILD_DOXYGEN", False)]
