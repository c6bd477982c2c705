"""Recognise a user's tokenizer, which cannot be saved, by what it makes of some texts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from compose._checks import brief
from compose.exceptions import ParameterError
from compose.vectors._interface import Tokenizer

_PROBES = (
    "the cat sat on a mat",
    "The dogs weren't running, were they? Dr. Lee's e-mail says: $3.50 (20%)!",
    "New York\tsnake_case  and/or a|b;c\n#tag @name <b>1,000</b> x@example.org",
    "Café Straße ΟΔΟΣ привет 我喜欢喝茶 🙂",
)


def describe(tokenizer: Tokenizer) -> dict[str, Any]:
    """Return the entry of the manifest. The name in it is only ever shown."""
    samples = [
        {"text": text, "tokens": tokens}
        for text in _PROBES
        if (tokens := _try(tokenizer, text)) is not None and tokens == _try(tokenizer, text)
    ]
    return {"name": getattr(tokenizer, "__name__", type(tokenizer).__name__), "samples": samples}


def check(folder: Path, entry: dict[str, Any], given: Any) -> None:
    """Require a function that splits the samples as the saved composer's did."""
    saved = f"The composer in {folder} was saved with the tokenizer {entry['name']!r}"
    if not callable(given):
        raise ParameterError(
            f"{saved}, which is code and cannot be stored. Pass that function back in: "
            "compose.load(folder, tokenizer=...)."
        )
    for sample in entry["samples"]:
        if (tokens := _try(given, sample["text"])) != sample["tokens"]:
            outcome = "fails on it" if tokens is None else f"gives {tokens}"
            raise ParameterError(
                f"{saved}, which split {brief(sample['text'])} into {sample['tokens']}, but the "
                f"one given {outcome}. Pass the same tokenizer, or fit again with this one."
            )


def _try(tokenizer: Tokenizer, text: str) -> list[str] | None:
    """Return the tokens, or None: a tokenizer made for one kind of text may fail on any other."""
    try:
        tokens: Iterable[str] = tokenizer(text)
        return [str.__str__(token) for token in tokens]
    except Exception:
        return None
