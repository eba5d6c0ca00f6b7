"""Times bob.bio.vein, in its own environment, on each file of images that is named on stdin."""

import sys
import time

import numpy as np
from bob.bio.vein.algorithm import MiuraMatch
from bob.bio.vein.extractor import MaximumCurvature


def main() -> None:
    extract, matcher = MaximumCurvature(sigma=1.5), MiuraMatch(ch=8, cw=8)
    for line in sys.stdin:
        probe, *samples = [(image, mask > 0.5) for image, mask in np.load(line.strip())]
        enrolment = [extract(sample) for sample in samples]
        start = time.perf_counter()
        features = extract(probe)
        max(matcher.score(sample, features) for sample in enrolment)
        print(1000 * (time.perf_counter() - start), flush=True)


if __name__ == "__main__":
    main()
