"""A text can have known words and still get a zero vector."""

from contextlib import nullcontext

import pytest

from compose import DCT, Additive, Composer, Multiplicative, PowerMean, WordVectors
from compose.exceptions import EmptyTextError, EmptyTextWarning
from tests.plain import without_kernels

ROWS = {"pad": [0, 0], "x": [1, 0], "y": [0, 1], "minus": [-1, 0], "tiny": [0, 1e-30]}
TABLE = WordVectors(ROWS, list(ROWS.values()))


class Last(Composer):
    def compose(self, words):
        return words.vectors[-1]


@pytest.mark.parametrize(
    ("kind", "params", "text"),
    [
        (Additive, {}, "pad"),
        (Additive, {"normalize": True}, "x minus"),
        (Additive, {"weights": {"x": 0}}, "x " * 100),
        (Additive, {"weights": {"tiny": 1e-30}}, "tiny"),
        (Multiplicative, {}, "x y"),
        (PowerMean, {}, "pad pad"),
        (DCT, {}, "pad"),
        (Last, {}, "x pad"),
    ],
)
@pytest.mark.filterwarnings("ignore::compose.exceptions.SignedTableWarning")
def test_it_is_never_silent(kind, params, text):
    composer = kind(TABLE, on_empty="error", **params)
    for path in [nullcontext, without_kernels][: 1 + (kind is Additive)]:
        with path():
            assert composer.encode("y").any()
            with pytest.raises(EmptyTextError, match="position 0 gives zeros"):
                composer.encode(text)
            with pytest.raises(EmptyTextError, match="position 2500 gives zeros"):
                composer.transform(["y"] * 2500 + [text])
    with pytest.warns(EmptyTextWarning, match="1 of 2 texts has known words but.*position 1:"):
        composer.set_params(on_empty="warn").transform(["y", text])
    assert not composer.set_params(on_empty="ignore").encode(text).any()


def test_one_warning_tells_both_kinds_apart():
    with pytest.warns(EmptyTextWarning, match="no known word.*position 1:.*but.* 0, 2:") as caught:
        Additive(TABLE).transform(["pad", "", "x minus", "y"])
    assert len(caught) == 1
