# For conda, mamba or micromamba. Create it from the repository's root.
name: rocdist
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - immutables # Snakemake needs it, and pip would need a C compiler to build it.
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .
