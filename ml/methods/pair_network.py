"""Any TFLite file that takes two masks and gives the probability that they match."""

import math
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ml.arrays import Array
from ml.engine.runtime import Lender
from ml.errors import MatcherError
from ml.evaluation.wording import counted
from ml.methods.masks import PAPER_SIZE

_SIDES = range(8, 2049)
_MOST_VALUES = 2**24
_WANTED = "A matcher takes two masks and gives one probability."


class PairNetwork:
    """`shapes` are the height and width of the probe's mask and of the reference's."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._interpreters = Lender(self._open)
        with self._interpreters.borrow() as interpreter:
            self._inputs = interpreter.get_input_details()
            self._output = interpreter.get_output_details()[0]
        self.shapes = [_mask_shape(details["shape"]) for details in self._inputs]

    def __call__(self, probe: Array, reference: Array) -> float:
        with self._interpreters.borrow() as interpreter:
            for details, mask in zip(self._inputs, (probe, reference), strict=True):
                interpreter.set_tensor(details["index"], _as_declared(mask, details))
            try:
                interpreter.invoke()
            except RuntimeError as error:
                raise MatcherError("The matcher failed on a pair of masks.") from error
            value = float(interpreter.get_tensor(self._output["index"]).item())
        step, zero = self._output["quantization"]
        probability = (value - zero) * step if step else value
        if not -0.01 <= probability <= 1.01:
            raise MatcherError(
                f"The matcher gave {probability:g}, which may be a distance. It must give the "
                "probability of a match, from 0 to 1."
            )
        return float(probability)

    def _open(self) -> Any:
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
        if (len(inputs), len(outputs)) != (2, 1):
            raise MatcherError(
                f"The file has {counted(len(inputs), 'input')} and "
                f"{counted(len(outputs), 'output')}. {_WANTED}"
            )
        for details in inputs:
            declared = details["shape_signature"].tolist()
            shape = [PAPER_SIZE if side < 0 else side for side in declared]
            if len(shape) > 2 and declared[0] < 0:
                shape[0] = 1
            _mask_shape(shape)
            interpreter.resize_tensor_input(details["index"], shape)
        interpreter.allocate_tensors()
        if (values := math.prod(interpreter.get_output_details()[0]["shape"].tolist())) != 1:
            raise MatcherError(f"The file gives {values} values. {_WANTED}")
        return interpreter


def _mask_shape(shape: Any) -> tuple[int, int]:
    """Channels may come first or last, and there may be one or three."""
    shape = list(map(int, shape))
    sides = [side for side in shape if side not in (1, 3)]
    if len(sides) != 2 or not all(s in _SIDES for s in sides) or math.prod(shape) > _MOST_VALUES:
        raise MatcherError(
            f"An input has the shape {shape}, which is no mask of {_SIDES[0]} to {_SIDES[-1]} "
            f"pixels a side. {_WANTED}"
        )
    return sides[0], sides[1]


def _as_declared(mask: Array, details: dict[str, Any]) -> Array:
    kind, (step, zero) = np.dtype(details["dtype"]), details["quantization"]
    if step:
        mask = np.clip(np.rint(mask / step + zero), np.iinfo(kind).min, np.iinfo(kind).max)
    elif kind.kind != "f":
        mask = np.rint(mask * (255 if kind == np.uint8 else 1))
    spread = [1 if side in (1, 3) else side for side in details["shape"]]
    return np.broadcast_to(mask.reshape(spread), details["shape"]).astype(kind, order="C")
