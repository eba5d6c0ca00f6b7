"""The words of a report."""

MEANINGS = {
    "EER": "Equal error rate: where false matches and false non-matches are equally common",
    "FNMR at FMR 0.01%": "False non-match rate, at a threshold that passes 1 stranger in 10,000",
    "FMR at the threshold": "False match rate: comparisons of two different hands that match",
    "FNMR at the threshold": "False non-match rate: probes that do not match their own hand",
    "FTA": "Failure to acquire: probes that were refused",
    "FTE": "Failure to enrol: hands whose every image to enrol was refused",
    "FPIR": "False positive identification rate: searches that find another hand",
    "FNIR": "False negative identification rate: searches that miss the probe's own hand",
    "Rank 1": "Probes whose own hand scores highest",
    "Accuracy on balanced pairs": "Right answers, on as many true pairs as false ones",
    "F1 on balanced pairs": "The harmonic mean of precision and recall, on the same pairs",
}


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"
