# A recipe for rattler-build. conda-forge lacks Zydis, so the libraries of packaging/build-libraries
# are built in. From the checkout:
#
#   packaging/fetch-sources build/portable/sources
#   rattler-build build --recipe packaging/conda --output-dir build/conda
package:
  name: eaves
  version: 0.1.0

source:
  - path: ../..
    target_directory: eaves
  - path: ../../build/portable/sources
    use_gitignore: false
    target_directory: sources

build:
  number: 0
  skip: not (linux and x86_64)
  script:
    - eaves/packaging/build-libraries sources libraries
    - >-
      cmake -G Ninja -S eaves -B build $CMAKE_ARGS -DEAVES_TESTS=OFF
      -DCMAKE_PREFIX_PATH="$PWD/libraries;$PREFIX" -DCMAKE_FIND_ROOT_PATH="$PWD/libraries;$PREFIX"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - make
    - ninja
    - nodejs >=18.18
    - pkg-config
  host:
    - cli11
    - elfutils
    - fmt 9.*
    - libhwloc
    - liblzma-devel
    - libmd
    - libsqlite
    - libxml2-devel
    - nlohmann_json
    - zlib

tests:
  - script:
      - eaves count -- true

about:
  summary: Exact FLOP counts and a roofline from one run of an unmodified program
  license: MIT AND BSD-3-Clause AND LGPL-2.0-or-later
  license_file:
    - eaves/LICENSE
    - eaves/packaging/libiberty.notice
    - sources/libiberty/libiberty/COPYING.LIB
    - sources/otf2/COPYING
    - sources/xbyak/COPYRIGHT
    - sources/zycore-c/LICENSE
    - sources/zydis/LICENSE
