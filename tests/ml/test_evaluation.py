import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.engine.score import Calibration
from ml.errors import DataSetError
from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set
from ml.evaluation.metrics import ErrorCurve
from ml.evaluation.protocol import plan_for
from ml.evaluation.refit import refit
from ml.evaluation.report import render_report
from ml.evaluation.scores import write_scores
from ml.images import encode_png
from tests.support.frames import write_data_set


def _touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("name", "identity", "person", "session"),
    [
        ("002_L/s2_1.png", "002_L", "002", 2),
        ("Wrist/o_026/Left/Series_2/W_o026_L_S2_Nr1.bmp", "026_L", "026", 2),
        ("Palm/o_026/Left/Series_3/P_o026_L_S3_Nr1.BMP", "026_L_palm", "026", 3),
        ("001_L_M_S1_01.png", "001_L", "001", 1),
        ("person_001_db2_R1.tif", "001_R", "001", 2),
        ("Zoë Müller/photo 1.JPG", "Zoë Müller", "Zoë Müller", 1),
        ("s12/s3.pgm", "s12", "s12", 1),
        ("ada/left/Session 2/a.png", "ada/left", "ada", 2),
    ],
)
def test_layouts(tmp_path, name, identity, person, session):
    _touch(tmp_path, name, "Thumbs.db", "002_L/._s1_1.png", ".cache/a/b.png")
    [image] = read_data_set(tmp_path)
    assert (image.name, image.identity, image.person, image.session) == (
        name,
        identity,
        person,
        session,
    )


@pytest.mark.parametrize(
    ("names", "cause"),
    [([], "holds no PNG"), (["a.png"], "whose image"), (["a/1.png", "a/2.png"], "two hands")],
)
def test_an_unusable_folder_names_its_cause(tmp_path, names, cause):
    _touch(tmp_path, *names)
    with pytest.raises(DataSetError, match=cause):
        plan_for(read_data_set(tmp_path))


def test_one_session_is_split_in_natural_order(tmp_path):
    _touch(tmp_path, *(f"{hand}/{n}.png" for hand in "ab" for n in (1, 2, 10)))
    plan = plan_for(read_data_set(tmp_path))
    assert plan.is_single_session
    assert [probe.name for probe in plan.probes] == ["a/10.png", "b/10.png"]


@given(st.lists(st.tuples(st.sampled_from([np.nan, 0, 1, 2.5, 7]), st.booleans())))
def test_the_curve_agrees_with_counting(rows):
    scores, mated = map(np.array, zip(*rows, (1.0, True), (1.0, False), strict=True))
    curve = ErrorCurve(scores, mated)
    for threshold, fmr, fnmr in zip(curve.thresholds, *curve.rates(), strict=True):
        assert fmr == pytest.approx((scores[~mated] >= threshold).mean())
        assert fnmr == pytest.approx(1 - (scores[mated] >= threshold).mean())


def test_a_refusal_is_an_error_and_names_stay_text(engine, tmp_path):
    write_data_set(tmp_path, range(30, 34))
    (tmp_path / "030_L/s2_2.png").write_bytes(encode_png(np.zeros((200, 200), np.uint8)))
    (tmp_path / "031_L").rename(tmp_path / "=<b>")
    evaluation = evaluate(engine, read_data_set(tmp_path))
    rates = {name: rate.value for name, rate in evaluation.rates.items()}
    assert rates["FTA"] == rates["FNMR at the threshold"] == rates["FNIR"] == 0.25
    assert rates["FMR at the threshold"] == rates["FTE"] == rates["FPIR"] == 0
    assert rates["Accuracy on balanced pairs"] == 7 / 8
    assert rates["F1 on balanced pairs"] == pytest.approx(6 / 7)
    assert evaluation.rates["FTA"].interval == "0.000% to 75.000%"
    assert evaluation.rates["FTE"].interval == "no interval"

    file = io.StringIO()
    write_scores([evaluation], file)
    rows = list(csv.DictReader(io.StringIO(file.getvalue())))
    assert len(rows) == 16
    assert rows[0] == {"probe": "030_L/s2_2.png", "reference": "030_L", "score": "", "match": "0"}
    assert [row["reference"] for row in rows if row["match"] == "1"] == ["032_L", "033_L", "'=<b>"]
    report = render_report([evaluation], "a title")
    assert "=&lt;b&gt;" in report
    assert (report.count("image/svg+xml"), report.count("image/png")) == (3, 3 * (3 + 5))


def _strangers(count, location):
    return np.random.default_rng(0).gumbel(location, 0.3, count)


STANDING = Calibration(2.0, 0.3, 10_000)


def test_evidence_is_the_chance_that_a_stranger_scores_as_high():
    evidence = Calibration.fit(_strangers(50_000, 2)).evidence(_strangers(2_000_000, 2))
    for level in (1, 2, 3, 4):
        assert (evidence >= level).mean() == pytest.approx(10.0**-level, rel=0.3)


@given(st.floats(-50, 500), st.floats(0, 50))
def test_evidence_never_falls_as_merit_rises(merit, gain):
    assert 0 <= STANDING.evidence(merit) <= STANDING.evidence(merit + gain) < np.inf


@pytest.mark.parametrize(
    ("count", "location", "change"),
    [(0, 3, 0), (1000, 3, 0), (5000, 3, 1), (50_000, 1, 0), (300_000, 1, 0)],
)
def test_a_refit_tightens_readily_and_never_loosens(count, location, change):
    merits = np.minimum(_strangers(count, location), location + 3)
    fitted = refit(merits, STANDING).calibration
    assert np.sign(round(fitted.merit_for(5) - STANDING.merit_for(5), 6)) == change


def test_a_fit_allows_for_the_matches_that_the_duplicate_check_turned_away():
    merits = _strangers(200_000, 2)
    whole = Calibration.fit(merits)
    ceiling = whole.merit_for(3)
    thinned = merits[merits < ceiling]
    assert Calibration.fit(thinned).merit_for(5) < whole.merit_for(4.6)
    allowed = Calibration.fit(thinned, ceiling).merit_for(5)
    assert whole.evidence(allowed) == pytest.approx(5, abs=0.2)
