"""A Hugging Face model and its tokenizer, which turn texts into token states."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from compose._checks import import_extra
from compose._types import Floats, Offsets
from compose.exceptions import ParameterError
from compose.pooling._tokens import Tokens

_SURROGATE = re.compile("[\ud800-\udfff]")  # Tokenizers refuse these.
_LIMITS = ("max_position_embeddings", "max_seq_len", "max_encoder_position_embeddings")
_ROUNDING = 1e-5  # as a share of the largest state


class Model:
    """An encoder, a decoder, or the encoder of a model that has both.

    Attributes
    ----------
    widths : list of int
        The dimension of each layer's states, the embeddings first.
    token_layers : list of int
        The layers that have a state for each token. Funnel's inner ones have fewer.
    n_special : int
        How many tokens the tokenizer adds to a text.
    n_positions : int or None
        The most tokens that the network can take, if it has a limit.
    limit : int
        The most tokens that it is meant for.
    """

    def __init__(self, source: str, device: Any) -> None:
        self._torch = import_extra("torch", "transformers")
        try:
            self._device = self._torch.empty(0, device=device).device
        except (AssertionError, ImportError, RuntimeError, TypeError) as error:
            raise ParameterError(
                f"The device {device!r} cannot be used. Give one that PyTorch has here, such as "
                f"'cpu'. The cause: {error}"
            ) from error
        self._tokenizer, network = _load(source)
        self._network = network.to(self._device, self._torch.float32).eval()
        self.n_special: int = self._tokenizer.num_special_tokens_to_add()
        self.n_positions = _n_positions(network)
        self.limit = int(min(self._tokenizer.model_max_length, self.n_positions or np.inf))
        self._shortest = _shortest(network.config)
        (text,) = self.tokenize(["a"])
        try:
            probe = self._forward([text.inputs], all_layers=True)
        except (AttributeError, TypeError, ValueError) as error:
            raise ParameterError(
                f"The model {source!r}, a {type(network).__name__}, gives no token states for a "
                f"text alone. Use a text encoder or a language model. The cause: {error}"
            ) from error
        self.widths: list[int] = [states.shape[-1] for states in probe]
        length = max(len(text), self._shortest)
        self.token_layers = [at for at, states in enumerate(probe) if states.shape[1] >= length]
        self._can_pad = self._shortest == 1 and self._ignores_padding(text, probe[-1][0])

    def tokenize(self, texts: Sequence[str], with_offsets: bool = False) -> list[Tokens]:
        """Split texts, and cut nothing off. Offsets are zero unless they are asked for."""
        if with_offsets and not self._tokenizer.is_fast:
            raise ParameterError(
                f"{type(self._tokenizer).__name__} does not tell where its tokens lie in the text. "
                "Use a model that has a tokenizer.json."
            )
        found = self._tokenizer(
            [_SURROGATE.sub("\ufffd", text) for text in texts],
            truncation=False,
            return_special_tokens_mask=True,
            return_offsets_mapping=with_offsets,
            verbose=False,
        )
        names = [name for name in ("input_ids", "token_type_ids") if name in found]
        return [
            Tokens(
                {name: np.array(found[name][row], np.int64) for name in names},
                np.array(found["special_tokens_mask"][row], bool),
                _without_spaces(text, found["offset_mapping"][row])
                if with_offsets
                else np.zeros((len(found["input_ids"][row]), 2), np.int64),
            )
            for row, text in enumerate(texts)
        ]

    def states(
        self, texts: Mapping[int, Tokens], layer: int, limit: int, batch_size: int
    ) -> Iterator[tuple[int, Floats]]:
        """Yield each text's key and a state for each of its tokens, the longest text first.

        A text beyond `limit` is read in windows, and a token gets its state from the first window
        that holds it.
        """
        keys = sorted(texts, key=lambda key: -len(texts[key]))
        windows = {key: texts[key].windows(limit) for key in keys}
        inputs = [
            {name: values[window] for name, values in texts[key].inputs.items()}
            for key in keys
            for window in windows[key]
        ]
        outputs = self._each_output(inputs, layer, batch_size)
        for key in keys:
            states = np.empty((len(texts[key]), self.widths[layer]), np.float32)
            is_new = np.ones(len(states), bool)
            for window in windows[key]:
                states[window[is_new[window]]] = next(outputs)[: len(window)][is_new[window]]
                is_new[window] = False
            yield key, states

    def _ignores_padding(self, text: Tokens, alone: Any) -> bool:
        """Try it. FNet takes no mask, and ConvBERT's convolutions reach past theirs."""
        length = min(len(text) + 8, self.limit)
        longer = {name: np.resize(values, length) for name, values in text.inputs.items()}
        padded = self._forward([text.inputs, longer], all_layers=False)[-1][0]
        change = padded[: len(text)] - alone[: len(text)]
        return bool(change.abs().max() <= _ROUNDING * alone.abs().max())

    def _each_output(
        self, inputs: Sequence[dict[str, Offsets]], layer: int, batch_size: int
    ) -> Iterator[Floats]:
        is_last = layer in (-1, len(self.widths) - 1)
        runs = groupby(inputs, lambda row: self._can_pad or len(row["input_ids"]))
        for rows in (list(run) for _, run in runs):
            for at in range(0, len(rows), batch_size):
                layers = self._forward(rows[at : at + batch_size], all_layers=not is_last)
                yield from layers[-1 if is_last else layer].cpu().numpy()

    def _forward(self, rows: Sequence[dict[str, Offsets]], all_layers: bool) -> list[Any]:
        # Padding on the right leaves each token's position as it is alone, in any model. It is
        # masked, so any id serves where there is no padding token.
        lengths = np.array([len(row["input_ids"]) for row in rows])
        mask = np.arange(max(lengths.max(), self._shortest)) < lengths[:, np.newaxis]
        batch = {"attention_mask": mask.astype(np.int64)}
        for name in rows[0]:
            filler = self._tokenizer.pad_token_id if name == "input_ids" else 0
            batch[name] = np.full(mask.shape, filler or 0, np.int64)
            batch[name][mask] = np.concatenate([row[name] for row in rows])
        tensors = {name: self._torch.from_numpy(batch[name]).to(self._device) for name in batch}
        with self._torch.inference_mode():
            output = self._network(**tensors, output_hidden_states=all_layers, return_dict=True)
        return [*(output.hidden_states[:-1] if all_layers else ()), output.last_hidden_state]


def _load(source: str) -> tuple[Any, Any]:
    library = import_extra("transformers", "transformers")
    try:
        network = _network(library, source)
        tokenizer = library.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # Each of the libraries underneath has classes of its own.
        raise ParameterError(
            f"The model {source!r} could not be loaded. Give a model's folder, or its name on "
            f"huggingface.co, such as 'google-bert/bert-base-uncased'. The cause: {error}"
        ) from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # Every word would be unknown.
        raise ParameterError(
            f"The model {source!r} has no vocabulary. Save its tokenizer to the same folder, with "
            "tokenizer.save_pretrained."
        )
    network.config.use_cache = False
    # The configuration of a T5 encoder that was saved alone denies the decoder that it loads with.
    # Funnel's two parts have those names too, but work only together.
    has_both = hasattr(network, "encoder") and hasattr(network, "decoder")
    if has_both and network.config.model_type != "funnel":
        return tokenizer, network.encoder
    return tokenizer, network


def _network(library: Any, source: str) -> Any:
    config, _ = library.PretrainedConfig.get_config_dict(source)
    if config.get("model_type") != "dpr":
        return library.AutoModel.from_pretrained(source, trust_remote_code=False)
    # AutoModel would take any DPR for a question encoder, and leave its weights random.
    whole = getattr(library, config["architectures"][0]).from_pretrained(source)
    return next(part for part in whole.modules() if isinstance(part, library.BertModel))


def _shortest(config: Any) -> int:
    """Return the fewest positions that a network which shortens its input can take."""
    if config.model_type == "funnel":
        return int(2 ** (config.num_blocks - 1) + 1)
    return int(config.downsampling_rate) if config.model_type == "canine" else 1


def _n_positions(network: Any) -> int | None:
    count = next(filter(None, (getattr(network.config, name, None) for name in _LIMITS)), None)
    if count is None or count < 1:
        return None
    # RoBERTa and its kin number positions from after the padding token's id.
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return int(count if padding is None else count - padding - 1)


def _without_spaces(text: str, offsets: Sequence[tuple[int, int]]) -> Offsets:
    """Leave out the space that some tokenizers put before a word, and another span may hold."""
    trimmed = [
        (end - len(text[start:end].lstrip() or text[start:end]), end) for start, end in offsets
    ]
    return np.array(trimmed, np.int64).reshape(-1, 2)
