"""One vector from the states of a text's tokens."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from compose._checks import brief, check_choice, check_flag
from compose._types import Doubles, Flags, Floats
from compose.exceptions import InputError, ParameterError

Method: TypeAlias = Literal["mean", "max", "first", "last", "bidirectional", "attention"]
METHODS = get_args(Method)


def pool(
    states: ArrayLike,
    mask: ArrayLike | None = None,
    method: Method = "mean",
    *,
    scores: ArrayLike | None = None,
    normalize: bool = False,
) -> Floats:
    """Pool each text's token states into one vector.

    Positions that the mask leaves out are never read, so they may hold anything, NaN included.

    Parameters
    ----------
    states : array-like or tensor of shape (n_texts, n_positions, dim)
        The output of any model. A PyTorch tensor is copied to the CPU, without its gradient.
    mask : array-like or tensor of shape (n_texts, n_positions), optional
        True or 1 at the positions to include, and False or 0 at the others, which may lie on the
        left, on the right or in between. By default all are included.
    method : {"mean", "max", "first", "last", "bidirectional", "attention"}, default="mean"
        ``"first"`` and ``"last"`` count included positions only. ``"bidirectional"`` joins the two
        final states of a network whose states are [forward; backward]: the first half of the last
        state and the second half of the first. ``"attention"`` weights by the softmax of `scores`.
    scores : array-like or tensor of shape (n_texts, n_positions), optional
        The logits for ``"attention"``.
    normalize : bool, default=False
        Give each vector unit length. A zero vector stays zero.

    Returns
    -------
    ndarray of shape (n_texts, dim), float32

    Raises
    ------
    InputError
        If a text has no included position, or its vector is not finite.

    Examples
    --------
    >>> from compose.pooling import pool
    >>> pool([[[2, 0], [0, 2], [100, 100]]], [[1, 1, 0]])
    array([[1., 1.]], dtype=float32)
    """
    check_options(method, scores, normalize)
    values = as_states(states, ("n_texts", "n_positions", "dim"))
    included = _as_mask(mask, values.shape[:2])
    logits = None if scores is None else one_per_position("scores", scores, included.shape)
    vectors = np.empty((len(values), values.shape[2]), np.float32)
    for row, kept in enumerate(included):
        own = None if logits is None else logits[row, kept]
        vectors[row] = reduce(values[row, kept], method, own, normalize, f"row {row}")
    return vectors


def reduce(
    states: NDArray[Any], method: str, scores: NDArray[Any] | None, normalize: bool, what: str
) -> Floats:
    """Pool one or more states, all of them included. An error calls them `what`."""
    with np.errstate(all="ignore"):
        vector = _combine(states, method, scores).astype(np.float64)
        if normalize and (length := np.hypot.reduce(vector, initial=0)):
            vector /= length
        result: Floats = vector.astype(np.float32)
    if not np.isfinite(result).all():
        raise InputError(
            f"The {'states' if scores is None else 'states or scores'} of {what} hold NaN, an "
            "infinity or a number too large for float32 at an included position. Mask that "
            "position, or check the model's output."
        )
    return result


def _combine(states: NDArray[Any], method: str, scores: NDArray[Any] | None) -> Any:
    if scores is not None:
        weights: Doubles = np.exp(scores.astype(np.float64) - scores.max())
        return weights @ states / weights.sum()
    if method == "mean":
        return states.mean(axis=0, dtype=np.float64)
    if method == "max":
        return states.max(axis=0)
    if method == "bidirectional":
        half, is_odd = divmod(states.shape[1], 2)
        if is_odd:
            raise InputError(
                f'"bidirectional" needs states of two equal halves, [forward; backward], but '
                f'these have {states.shape[1]} dimensions. For one direction, use "last".'
            )
        return np.concatenate([states[-1, :half], states[0, half:]])
    return states[0 if method == "first" else -1]


def check_options(method: object, scores: object, normalize: object) -> None:
    """Require a known method, with scores if it is attention and otherwise without."""
    check_choice("method", method, METHODS)
    check_flag("normalize", normalize)
    if method == "attention" and scores is None:
        raise ParameterError('"attention" needs a score for each position. Pass scores.')
    if method != "attention" and scores is not None:
        raise ParameterError(f'{method!r} takes no scores. Drop them, or pool by "attention".')


def as_numbers(name: str, value: Any) -> NDArray[Any]:
    """Return an array-like or a PyTorch tensor as an array of real numbers, uncopied if it can."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        if value.is_floating_point() and value.element_size() < 4:  # NumPy has no bfloat16.
            value = value.float()
    if np.ma.is_masked(value):
        raise InputError(f"The mask of a masked array would be lost. Pass {name}.filled(0).")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError):
        array = None
    if array is None or array.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be one array or tensor of real numbers, with rows of equal length; "
            f"got {brief(value)}."
        )
    return array


def as_states(states: ArrayLike, axes: Sequence[str]) -> NDArray[Any]:
    """Require an array with the named axes."""
    values = as_numbers("states", states)
    if values.ndim != len(axes):
        remedy = {
            (2, 3): " For one text, pass states[None].",
            (3, 2): " Pass one text's states, such as states[0].",
        }.get((values.ndim, len(axes)), "")
        raise InputError(
            f"states must have shape ({', '.join(axes)}), but has shape {values.shape}.{remedy}"
        )
    return values


def one_per_position(name: str, value: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    """Require an array that lines up with the states."""
    array = as_numbers(name, value)
    if array.shape != shape:
        raise InputError(
            f"{name} must have shape {shape}, to match the positions of the states, but has "
            f"shape {array.shape}."
        )
    return array


def _as_mask(mask: ArrayLike | None, shape: tuple[int, ...]) -> Flags:
    given = np.ones(shape, bool) if mask is None else one_per_position("mask", mask, shape)
    included = given.astype(bool)
    if (other := given[given != included]).size:
        raise InputError(
            f"mask must hold 1 at the positions to include and 0 at the others, but holds "
            f'{other[0]}. To weight positions, pool by "attention" with the weights\' logarithms '
            "as scores."
        )
    if (empty := np.flatnonzero(~included.any(axis=1))).size:
        raise InputError(
            f"Row {empty[0]} has no included position, so there is nothing to pool. Drop the row, "
            "or check that the mask is 1 at tokens and 0 at padding."
        )
    return included
