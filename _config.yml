title: PAC-Bayesian Bounds for Deep Gaussian Processes
author: the pacdgp developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.venv, _build, "**.ipynb_checkpoints"]

# `pacdgp book` runs the notebooks through papermill before Jupyter Book sees them.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

html:
  home_page_in_navbar: true
  use_multitoc_numbering: true

launch_buttons:
  binderhub_url: ""

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_proof
    - sphinx-mathjax-offline
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    html_static_path: [book/static]
    html_css_files: [book.css]
    html_theme_options:
      logo:
        text: pacdgp
    napoleon_use_ivar: true
    nb_merge_streams: true
