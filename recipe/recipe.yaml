# The conda package. docs/guide/install.md says how to build it.
package:
  name: chronofleet
  version: 0.2.0

source:
  path: ..

build:
  script: python -m pip install . --no-deps --no-build-isolation --verbose
  python:
    entry_points:
      - chronofleet = chronofleet.__main__:main

requirements:
  build:
    - cmake >=3.25
    - gxx_linux-64 15.*
    - ninja
    - sysroot_linux-64 2.28.*
  host:
    # Chrono leaves Eigen unpinned, but must match the one it was built with.
    - chrono 10.0.0.*
    - eigen 5.0.1.*
    - assimp 6.0.*
    - cli11 2.7.*
    - embree 4.4.*
    - fmt 12.2.*
    - libboost-headers 1.91.*
    - libmatio 1.5.30.*
    - libpng 1.6.*
    - libsqlite 3.54.*
    - libzip 1.12.*
    - muparser 2.3.5.*
    - nanobind 2.12.*
    - nlohmann_json 3.12.*
    - pip
    - plotly 7.1.*
    - pugixml 1.15.*
    - python 3.12.*
    - scikit-build-core 1.1.*
    - simdutf 8.2.*
    - tomlplusplus 3.3.*
    - udunits2 2.2.28.*
    - urdfdom 5.1.*
    - xsimd 14.2.*
    - xxhash 0.8.3.*
  run:
    - chrono 10.0.0.*
    - cloudpickle >=3.1,<4
    - gymnasium >=1.2.3,<1.3
    - numpy >=2.5,<3
    - pychrono 10.0.0.*
    - python
    - scipy >=1.18,<2
    - tomlplusplus 3.3.*
    - udunits2 2.2.28.*

tests:
  - script: chronofleet eval lander

about:
  summary: Parameter studies on Project Chrono simulations, on many workers, without losing a run
  license: BSD-3-Clause
  license_file: LICENSE
