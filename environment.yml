# conda env create -f environment.yml, then: conda activate pacdgp
name: pacdgp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[lab,dask]
      - pytest
      - hypothesis
