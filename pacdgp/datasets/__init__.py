from .benchmarks import load_benchmark, BENCHMARKS
from .tanks import simulated_tanks, tanks_dataset
def load(name): return tanks_dataset() if name == "simulated_tanks" else load_benchmark(name)
