"""The Hugging Face tokenizer that a static model comes with."""

import json
from collections.abc import Sequence
from itertools import chain

import numpy as np

from compose._checks import import_extra
from compose._types import Ids, Offsets, Text
from compose.exceptions import FormatError
from compose.vectors._index import DROPPED, UNKNOWN
from compose.vectors._matching import WORD_START


class OwnTokenizer:
    """Gives the ids that the model's own library would, without cutting any text short."""

    def __init__(
        self,
        description: bytes,
        name: str = "The table's tokenizer",
        *,
        prompt: str = "",
        keeps_unknown: bool = False,
    ) -> None:
        library = import_extra("tokenizers", "hub")
        try:
            self._tokenizer = library.Tokenizer.from_buffer(description)
        except Exception as error:  # It raises nothing narrower.
            raise FormatError(f"{name} is damaged: {error}") from None
        self._name, self._prompt = name, prompt
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        model = json.loads(description)["model"]
        unknown = model.get("unk_id")
        if model.get("unk_token") is not None:
            unknown = self._tokenizer.token_to_id(model["unk_token"])
        self._unknown = unknown
        self.stand_in: int | None = unknown if keeps_unknown else None  # for unknown words

    def words(self) -> list[str]:
        """Return the vocabulary, in the order of the ids."""
        rows = self._tokenizer.get_vocab()
        if set(rows.values()) != set(range(len(rows))):
            raise FormatError(f"{self._name} is damaged: its ids are not 0 to {len(rows) - 1:,}.")
        return sorted(rows, key=rows.get)

    def ids(self, texts: Sequence[Text]) -> tuple[Ids, Offsets]:
        """Return all tokens' ids, negative for skipped ones, and where each text starts."""
        encoded = self._tokenizer.encode_batch_fast(self._strings(texts), add_special_tokens=False)
        lists = [each.ids for each in encoded]
        offsets = np.cumsum([0, *map(len, lists)])
        ids = np.fromiter(chain.from_iterable(lists), np.int32, offsets[-1])
        if self._unknown is None:
            return ids, offsets
        is_unknown = ids == self._unknown
        for at in set((offsets.searchsorted(is_unknown.nonzero()[0], "right") - 1).tolist()):
            if self._is_all_unknown(texts[at]):
                own = slice(offsets[at], offsets[at + 1])
                ids[own] = np.where(is_unknown[own], UNKNOWN, DROPPED)
        if self.stand_in is None:
            ids[is_unknown] = UNKNOWN
        return ids, offsets

    def typed(self, texts: Sequence[Text]) -> tuple[list[str], Offsets]:
        """Return the words as typed, and for each token the number of the word that it is from."""
        words: list[str] = []
        strings, numbers = self._strings(texts), []
        encoded = self._tokenizer.encode_batch(strings, add_special_tokens=False)
        for text, each in zip(strings, encoded, strict=True):
            spans: dict[int, list[int]] = {}
            for word, (start, end) in zip(each.word_ids, each.offsets, strict=True):
                spans.setdefault(word, [start, end])[1] = end
                numbers.append(len(words) + len(spans) - 1)
            words += [text[start:end].strip() for start, end in spans.values()]
        return words, np.array(numbers, np.int64)

    def _is_all_unknown(self, text: Text) -> bool:
        """Tell whether a text has no known token, apart from the prompt's and bare word starts."""
        (string,) = self._strings([[text] if isinstance(text, str) else text])
        own = self._tokenizer.encode(string, add_special_tokens=False)
        tokens = zip(own.ids, own.tokens, strict=True)
        return all(row == self._unknown or token == WORD_START for row, token in tokens)

    def _strings(self, texts: Sequence[Text]) -> list[str]:
        """Add the prompt, join token lists, and replace lone surrogates, which are refused."""
        if self._prompt:  # A blank text gets none, and nor does a list, which may be one word.
            texts = [self._prompt + t if isinstance(t, str) and t.strip() else t for t in texts]
        strings = (text if isinstance(text, str) else " ".join(text) for text in texts)
        return [s if s.isascii() else s.encode(errors="replace").decode() for s in strings]
