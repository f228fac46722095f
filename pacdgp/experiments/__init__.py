"""The paper's experiment, its figures, and users' own sweeps."""
