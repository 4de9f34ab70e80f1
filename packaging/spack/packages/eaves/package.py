from spack.package import CMakePackage, depends_on, license, requires, variant, version


class Eaves(CMakePackage):
    """Exact FLOP counts and a roofline from one run of an unmodified program."""

    # It has no address, since it is built from a checkout by `spack dev-build`.

    license("MIT")
    version("0.1.0")
    variant("page", default=True, description="Bundle the interactive page; npm needs a network")

    requires("platform=linux target=x86_64:")
    requires("%gcc@12:")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("node-js@18.18:", type="build", when="+page")
    depends_on("npm", type="build", when="+page")

    depends_on("cli11")
    depends_on("elfutils")
    depends_on("fmt@9")
    depends_on("hwloc@2:")
    depends_on("libiberty@2.37: +pic")
    depends_on("libmd")
    depends_on("nlohmann-json")
    depends_on("otf2@3:")
    depends_on("sqlite")
    depends_on("xbyak@6")
    depends_on("xz")
    depends_on("zlib-api")
    depends_on("zydis@4.0")

    def cmake_args(self) -> list[str]:
        return [self.define("EAVES_TESTS", False), self.define_from_variant("EAVES_PAGE", "page")]
