"""The book builder: parameters in, notebooks through papermill, a static site out."""

# jsonschema imports this if JupyterLab has installed it. It takes seconds, and a build does without.
SLOW_MODULE = "rfc3987_syntax"
