"""The models' mathematics, with NumPy, SciPy and Numba alone.

Read ``features``, one kind (``sparse_spectrum`` or ``nystrom``), ``layer``, ``wiring``, ``elbo``,
``simulation`` and ``data_law``, in that order. Training runs the same formulas on tensors.
"""
