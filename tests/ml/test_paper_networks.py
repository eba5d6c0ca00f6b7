import json

import numpy as np
import pytest

from ml.errors import MatcherError
from ml.methods import SHIPPED, load_own_matcher
from ml.methods.pair_network import PairNetwork
from tests.support.frames import ADA, BEN, frame, png, write_data_set
from tests.support.processes import run

tf = pytest.importorskip("tensorflow")

from ml.training import paper, paper_networks  # noqa: E402


@pytest.mark.parametrize(
    ("build", "size", "parameters"),
    [
        (paper_networks.build_unet, 256, 1_179_121),
        (paper_networks.build_cnn, 128, 18_291_201),
        (paper_networks.build_siamese, 256, 7_678_602),
    ],
)
def test_each_network_has_the_papers_parameter_count(build, size, parameters):
    assert build(size).count_params() == parameters


def test_the_losses_are_the_papers():
    truth, chance = np.float32([1, 0]), np.float32([0.8, 0.4])
    assert float(paper.contrastive_loss(truth, chance)) == pytest.approx((0.2**2 + 0.4**2) / 2)
    masks = np.repeat(np.float32([[1, 1, 0], [0, 1, 1]]), 10_000, axis=1)
    assert float(paper.dice_loss(masks[0], {"veins": masks[1]})) == pytest.approx(0.5, abs=1e-4)


def test_each_method_trains_into_one_folder_and_is_then_compared(tmp_path):
    write_data_set(tmp_path / "set", range(30, 33))
    small = ("--size", 32, "--unet-size", 32, "--epochs", 1, "--unet-epochs", 1)
    methods = ("unet-siamese", "unet-cnn", "wlpp-lbpv")
    for method in methods:
        result = run(
            "carpus", "train", "set", "--method", method, "--out", "w", *small, folder=tmp_path
        )
        assert result.returncode == 0, result.stderr
        assert ("unet: epoch" in result.stderr) == (method == methods[0])
    command = ("evaluate", "set", "--method", ",".join([*methods, "wlpp-lbpv:aligned"]))
    result = run("carpus", *command, "--weights", "w", "--scores", "s.csv", folder=tmp_path)
    assert "Trained on 9 images of 3 people" in result.stdout

    (tmp_path / "distance.tflite").write_bytes(distance().convert())
    files = "w/unet-siamese.tflite,distance.tflite,w/unet-cnn.tflite"
    alone = run(
        "carpus", "evaluate", "set", "--method", files, "--scores", "own.csv", folder=tmp_path
    )
    assert alone.returncode == 2
    assert "distance.tflite has no result" in alone.stderr
    built_in, own = ((tmp_path / name).read_text().splitlines() for name in ("s.csv", "own.csv"))
    assert len(built_in) == 1 + 4 * 9
    assert [line.replace("tflite:", "") for line in own] == built_in[: 1 + 2 * 9]


def matcher(shape, kind, verdict=None, top=1):
    """The share of pixels on which the two masks agree."""

    def agreement(first, second):
        return (
            1 - tf.reduce_mean(tf.abs(tf.cast(first, "float32") - tf.cast(second, "float32"))) / top
        )

    function = tf.function(verdict or agreement, input_signature=[tf.TensorSpec(shape, kind)] * 2)
    return tf.lite.TFLiteConverter.from_concrete_functions(
        [function.get_concrete_function()], function
    )


def distance():
    return matcher((1, 32, 32, 1), "float32", lambda a, b: tf.reduce_mean(tf.abs(a - b)))


def quantised():
    converter = matcher((1, 32, 32, 1), "float32")
    converter.optimizations = {tf.lite.Optimize.DEFAULT}
    ones = np.ones((1, 32, 32, 1), np.float32)
    converter.representative_dataset = lambda: (
        [a * ones, b * ones] for a in (0, 1) for b in (0, 1)
    )
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return converter


@pytest.mark.parametrize(
    ("converter", "size"),
    [
        (lambda: matcher((1, 64, 48, 1), "float32"), (64, 48)),
        (lambda: matcher((1, 3, 40, 40), "uint8", top=255), (40, 40)),
        (lambda: matcher((None, None, None, 3), "float32"), (256, 256)),
        (lambda: matcher((16, 16), "bool"), (16, 16)),
        (quantised, (32, 32)),
    ],
)
def test_a_matcher_gets_masks_of_the_size_and_type_that_it_declares(converter, size):
    network = PairNetwork(converter().convert())
    quarter = np.zeros(size, np.float32)
    quarter[: size[0] // 4] = 1
    assert network.shapes == [size, size]
    assert network(quarter, 0 * quarter) == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"junk", "no TFLite model"),
        (lambda: (SHIPPED / "unet-cnn.tflite").read_bytes()[:-4000], "no TFLite model|crashed"),
        (lambda: (SHIPPED / "unet.tflite").read_bytes(), "1 input and"),
        (lambda: matcher((1, 128), "float32").convert(), "no mask"),
        (lambda: matcher((1, 8, 8, 1), "float32", tf.add).convert(), "gives 64 values"),
        (
            lambda: matcher((64, 64), "float32", lambda a, b: tf.norm(a - b)).convert(),
            "may be a distance",
        ),
        (lambda: distance().convert(), "seems to give a distance"),
    ],
)
def test_a_broken_or_wrongly_shaped_file_names_its_cause(content, cause):
    with pytest.raises(MatcherError, match=cause):
        load_own_matcher("mine", content())


def test_a_matcher_is_given_by_its_path(tmp_path):
    (tmp_path / "mine.tflite").write_bytes(matcher((1, 64, 64, 1), "float32").convert())
    (tmp_path / "a.png").write_bytes(png(ADA, 0))
    result = run(
        "carpus", "compare", "a.png", "a.png", "--method", "mine.tflite", "--json", folder=tmp_path
    )
    assert json.loads(result.stdout)["score"] == 1
    method = load_own_matcher("mine", (tmp_path / "mine.tflite").read_bytes())
    assert method.compare(method.extract(frame(ADA, 0)), [method.extract(frame(BEN, 0))]) < 1
