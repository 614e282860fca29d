# On Python 3.14, conda-forge's pgmpy, arch and statsmodels do not solve together, so pip brings the libraries.
name: pricelab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --editable .
      - nbval
