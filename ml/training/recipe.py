"""What a training run is asked to do. Importing this does not load TensorFlow."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ml.errors import DataSetError
from ml.evaluation.datasets import LabelledImage, read_data_set

_HOLD_OUT_ONE_IN = 4
PAPER_SIZES = {"unet-siamese": 256, "unet-cnn": 128}


@dataclass(frozen=True)
class Recipe:
    """With no `data` it learns from synthetic wrists alone. With no `start`, from scratch."""

    out: Path
    data: Path | None
    start: Path | None
    calibration_data: list[Path]
    steps: int
    bfloat16: bool
    threads: int

    @property
    def checkpoints(self) -> Path:
        return self.out / "checkpoints"

    @cached_property
    def training_images(self) -> list[LabelledImage]:
        """Every fourth person is kept out, so that calibration meets true strangers."""
        images = read_data_set(self.data) if self.data else []
        people = sorted({image.person for image in images})
        held_out = set(people[_HOLD_OUT_ONE_IN - 1 :: _HOLD_OUT_ONE_IN])
        return [image for image in images if image.person not in held_out]

    @cached_property
    def calibration_sets(self) -> list[list[LabelledImage]]:
        return [
            read_data_set(folder) for folder in filter(None, [self.data, *self.calibration_data])
        ]

    @property
    def held_out_people(self) -> set[str]:
        everyone = {image.person for images in self.calibration_sets for image in images}
        return everyone - {image.person for image in self.training_images}

    def check(self) -> None:
        """Fail now on bad images, or on checkpoints that belong to another run."""
        if (self.checkpoints / "unet/run.json").exists():
            raise DataSetError(f"{self.out} holds a published method. Choose another --out.")
        for images in self.calibration_sets:
            for image in images:
                image.read()
        _claim(
            self.checkpoints, self.training_images, steps=self.steps, fine_tunes=bool(self.start)
        )


@dataclass(frozen=True)
class PaperRecipe:
    """Two matchers that are trained into one `out` share its U-Net. More epochs carry a run on."""

    method: str
    out: Path
    images: list[LabelledImage]
    size: int
    epochs: int
    unet_size: int
    unet_epochs: int
    threads: int

    def checkpoints(self, network: str) -> Path:
        return self.out / "checkpoints" / network

    def check(self) -> None:
        if (self.out / "calibration.json").exists():
            raise DataSetError(f"{self.out} holds a model of the engine. Choose another --out.")
        _claim(self.checkpoints("unet"), self.images, size=self.unet_size, epochs=self.unet_epochs)
        _claim(self.checkpoints(self.method), self.images, size=self.size)


def _claim(checkpoints: Path, images: list[LabelledImage], **options: int) -> None:
    run = json.dumps({**options, "images": [image.name for image in images]})
    record = checkpoints / "run.json"
    if record.exists() and record.read_text() != run:
        raise DataSetError(
            f"{checkpoints} holds a run with other images or options. Repeat that command to "
            "resume it, or choose another --out."
        )
    checkpoints.mkdir(parents=True, exist_ok=True)
    record.write_text(run)
