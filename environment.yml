# What it takes to build chronofleet and run a study. ./dev creates it in .dev/env.
name: chronofleet
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Physics. Chrono leaves Eigen unpinned, but must match the one it was built with.
  - chrono=10.0.0
  - pychrono=10.0.0
  - eigen=5.0.1
  # Toolchain
  - gxx=15.3
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  # C++ libraries
  - assimp=6.0
  - cli11=2.7
  - embree=4.4
  - fmt=12.2
  - libboost-headers=1.91
  - libmatio=1.5.30
  - libpng=1.6
  - libsqlite=3.54
  - libzip=1.12
  - muparser=2.3.5
  - nlohmann_json=3.12
  - pugixml=1.15
  - simdutf=8.2
  - tomlplusplus=3.3
  - udunits2=2.2.28
  - urdfdom=5.1
  - xsimd=14.2
  - xxhash=0.8.3
  # Python
  - python=3.12
  - cloudpickle=3.1
  - gymnasium=1.2.3
  - nanobind=2.12
  - numpy=2.5
  - pip=26.2
  - plotly=7.1
  - scikit-build-core=1.1
  - scipy=1.18
