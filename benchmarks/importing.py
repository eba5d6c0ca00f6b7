"""How long a decision takes while a large file of people is imported."""

from concurrent.futures import ThreadPoolExecutor
from time import sleep

import numpy as np

from benchmarks.measure import stopwatch, table
from benchmarks.running_site import running_site
from ml.images import encode_png
from ml.synthetic import synthetic_frame

_SIZES = (100_000,)


def run() -> None:
    row = table("Rows", "Import", "Identifies meanwhile", "Median", "Slowest")
    for size in _SIZES:
        row(f"{size:,}", *measure(size))


def measure(size: int) -> list[str]:
    lines = (f"N{n};New {n};G{n % 5};2031-01-01;yes\n" for n in range(size))
    sheet = ("ID;Name;Groups;Valid until;Consent\n" + "".join(lines)).encode()
    enrolled, probe = (encode_png(synthetic_frame(12, capture)) for capture in range(2))
    decisions: list[float] = []
    whole: list[float] = []
    with running_site() as site, ThreadPoolExecutor() as pool:
        site.api.enrolled("Ada", enrolled)
        with stopwatch(whole):
            sent = pool.submit(
                site.api_at(0).post, "people/import/", files={"file": sheet}, timeout=None
            )
            while not sent.done():
                with stopwatch(decisions):
                    assert site.api.identify(probe).json()["decision"] == "match"
                sleep(0.5)
        assert sent.result().json()["added"] == size
    times = (f"{figure:.0f} ms" for figure in (np.median(decisions), max(decisions)))
    return [f"{whole[0] / 1000:.0f} s", str(len(decisions)), *times]
