# Added to environment.yml when ./dev first tests, lints, benchmarks or executes a command.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Tests and lint
  # clang-tidy needs the compiler's own headers.
  - clang-22=22.1.0
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - example-robot-data=4.4
  - firefox=157
  - geckodriver=0.37
  # Firefox links it, and does not ask for it.
  - gtk3=3.24
  - gtest=1.18
  - hypothesis=6.170
  - mypy=1.20
  - openpyxl=3.1
  - psutil=7.2
  - pytest=9.1
  - pyyaml=6.0
  - ruff=0.16
  - selenium=4.51
  - strace=7.2
  # To compile the GPU soil, and to run it on the host
  - cuda-nvcc-impl=13.0
  - cuda-cudart-static=13.0
  - cuda-cuobjdump=13.0
  # Optional partners, and the peers in bench/
  - arviz=1.3
  - imageio=2.38
  - matplotlib-base=3.11
  - moviepy=2.2
  - optuna=4.8
  - pandas=3.0
  - pytorch-cpu=2.8
  - ray-core=2.54
  - salib=1.5
  - stable-baselines3=2.7.1
  - tensorboard=2.20
  # TensorBoard imports pkg_resources, which later versions lack.
  - setuptools=81
  # Ray Tune needs these beside ray-core.
  - fsspec
  - pyarrow
  - pydantic
  - tensorboardx
  # RSL-RL needs these.
  - gitpython
  - importlib-metadata
  - orjson
  # What conda-forge lacks. They are installed without their dependencies, which are all above.
  - pip:
      - cmaes==0.13.1
      - mujoco-core==4.2.0
      - pyvers==0.1.0
      - rsl-rl-lib==5.4.2
      - tensordict==0.10.0
