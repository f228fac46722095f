"""The violation rate of every guarantee, and of printed Theorem 3, on small three-layer models.

    python benchmarks/violations.py [TRIALS]

With the benchmarks present, it also tries Theorem 3 on the published Actuator model.
"""

import itertools
import sys

import pacdgp
from pacdgp import bounds
from pacdgp.datasets.downloads import is_present

trials = int(sys.argv[1]) if len(sys.argv) > 1 else 200
record = pacdgp.datasets.simulated_tanks(steps=60)
models = [
    pacdgp.DRGP(record, kind=kind, layers=2, horizon=2, features=8) for kind in ("ss", "vss", "rgp")
]
moments = [model.fit(recipe="authors", progress=False).moments() for model in models]

names = ("theorem1", "uniform", "held_out", "sharp", "anchored", "risk", "excess_risk", "theorem3")
for name in names:
    for tau in (0.05, 0.5):
        cases = enumerate(itertools.product(moments, (1, 100, 10_000)))
        found = [
            bounds.violation_rate(
                getattr(bounds, name), own, n=n, tau=tau, trials=trials, seed=seed
            )
            for seed, (own, n) in cases
        ]
        highest, refuted = max(each.rate for each in found), sum(each.refuted for each in found)
        print(
            f"{name:<12} τ = {tau:<5} highest rate {highest:.1%}, refuted in {refuted} of {len(found)}"
        )

if is_present("actuatorSV2_2.mat"):
    actuator = pacdgp.load("published:actuator/ss", trainable=False).moments()
    print("Actuator, Theorem 3:", bounds.violation_rate(bounds.theorem3, actuator, n=50_000))
