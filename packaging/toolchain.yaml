# The packages of conda-forge that the tarball is built with. The sysroot is that of RHEL 8.
dependencies:
  - gcc_linux-64=12
  - gxx_linux-64=12
  - sysroot_linux-64=2.28
  - patchelf
  - cli11=2.3
  - elfutils
  - fmt=9
  - libhwloc
  - liblzma-devel
  - libmd
  - libsqlite
  - libxml2-devel  # hwloc.pc requires it
  - nlohmann_json
  - zlib
