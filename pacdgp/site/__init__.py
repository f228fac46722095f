"""The book builder: parameters in, notebooks through papermill, a static site out."""
