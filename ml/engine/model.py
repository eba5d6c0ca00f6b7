"""A model: five LiteRT files and a calibration, together in one folder."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from ml.engine.runtime import Network
from ml.engine.score import Calibration
from ml.errors import EngineError

SHIPPED = Path(__file__).parents[1] / "weights"
NETWORKS = ("locator", "unet", "encoder", "comparator", "head")
_CALIBRATION = "calibration.json"


@dataclass(frozen=True)
class Model:
    """`version` is a digest of the networks, so templates of different weights never meet."""

    version: str
    locator: Network
    unet: Network
    encoder: Network
    comparator: Network
    head: Network
    calibration: Calibration

    @classmethod
    def of(cls, networks: list[bytes], calibration: Calibration, threads: int = 1) -> "Model":
        locator, unet, encoder, comparator, head = (
            Network(content, threads) for content in networks
        )
        version = hashlib.sha256(b"".join(networks)).hexdigest()[:12]
        return cls(version, locator, unet, encoder, comparator, head, calibration)

    @classmethod
    def load(cls, folder: Path | None = None, threads: int = 1) -> "Model":
        folder = folder or Path(os.environ.get("CARPUS_MODEL_DIR") or SHIPPED)
        if (folder / "unet.tflite").exists() and not (folder / "locator.tflite").exists():
            raise EngineError(
                f"The model in {folder} is of an earlier release, and has no network to find the "
                "wrist. Train it again with `carpus train DIR --out NEW_FOLDER`, where DIR holds "
                "your images, and set CARPUS_MODEL_DIR to NEW_FOLDER. Or unset CARPUS_MODEL_DIR "
                "to use the shipped model."
            )
        try:
            fitted = json.loads((folder / _CALIBRATION).read_text())
            fitted_for = fitted.pop("model_version")
            networks = [(folder / f"{name}.tflite").read_bytes() for name in NETWORKS]
            model = cls.of(networks, Calibration(**fitted), threads)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise EngineError(
                f"{folder} holds no model that `carpus train` made: {error}"
            ) from error
        if model.version != fitted_for:
            raise EngineError(f"The networks in {folder} are damaged, or not the calibrated ones.")
        return model

    def save(self, folder: Path) -> None:
        """Each file is renamed into place. Until the last one is, `load` refuses the mixture."""
        fitted = {"model_version": self.version, **asdict(self.calibration)}
        files = {f"{name}.tflite": getattr(self, name).content for name in NETWORKS}
        files[_CALIBRATION] = (json.dumps(fitted, indent=2) + "\n").encode()
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            draft = folder / f"{name}.part"
            draft.write_bytes(content)
            draft.replace(folder / name)
