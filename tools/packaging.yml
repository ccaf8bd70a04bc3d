# What tests/install needs, to check a wheel and to build the C examples against it.
channels: [conda-forge]
dependencies:
  - auditwheel=6.6
  - cmake=4.4
  - ninja=1.13
  - pkg-config=0.29
  - python=3.12
