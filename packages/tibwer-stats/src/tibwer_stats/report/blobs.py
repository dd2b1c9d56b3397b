"""The page's data, as compressed blobs that its script opens one by one, when it needs them."""

import base64
import json
import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Blobs:
    """Each method stores a value and returns its number. Equal values are stored once."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self.encoded: list[str] = []
        """In base 64, where no text can end an element."""

    def json(self, value: object) -> int:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False)
        return self._add(text.encode(), zlib.Z_DEFAULT_STRATEGY)

    def column(self, integers: ArrayLike, *, repeats: bool = False) -> int:
        """The width in bytes, then a plane of signed bytes for each, the lowest first.

        Unless the column `repeats` itself, as text does, only runs are looked for, which is
        many times faster and no larger.
        """
        rest = np.asarray(integers, np.int32)
        planes: list[NDArray[np.int8]] = []
        while not planes or rest.any():
            planes.append(rest.astype(np.int8))
            rest = (rest - planes[-1]) >> 8
        strategy = zlib.Z_DEFAULT_STRATEGY if repeats else zlib.Z_RLE
        return self._add(bytes([len(planes)]) + np.concatenate(planes).tobytes(), strategy)

    def columns(self, columns: Mapping[str, ArrayLike]) -> dict[str, int]:
        return {name: self.column(integers) for name, integers in columns.items()}

    def _add(self, data: bytes, strategy: int) -> int:
        deflate = zlib.compressobj(strategy=strategy)
        packed = deflate.compress(data) + deflate.flush()
        if packed not in self._numbers:
            self._numbers[packed] = len(self.encoded)
            self.encoded.append(base64.b64encode(packed).decode())
        return self._numbers[packed]
