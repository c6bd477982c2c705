"""Each encoder again, for one text, in NumPy and straight from its equations."""

import numpy as np
from scipy.special import expit, softmax

from compose._core import method_of


class Weights:
    def __init__(self, composer):
        self._model = method_of(composer)._model

    def __getitem__(self, name):
        return self._model.weights[f"encoder.{name}"].astype(float)

    def linear(self, name, x):
        has_bias = f"encoder.{name}.bias" in self._model.weights
        return x @ self[f"{name}.weight"].T + (self[f"{name}.bias"] if has_bias else 0)

    def row(self, name, symbol):
        symbols = self._model.symbols
        return self[f"{name}.weight"][symbols.index(symbol) if symbol in symbols else -1]


def deep_average(w, encoder, words):
    state = words.mean(axis=0)
    for layer in range(encoder.n_layers):
        state = np.maximum(w.linear(f"dense.{layer}", state), 0)
    return state


def _run(w, name, encoder, words):
    h, c, states = np.zeros(encoder.dim), np.zeros(encoder.dim), []
    for x in words:
        from_x = w[f"{name}.weight_ih_l0"] @ x + w[f"{name}.bias_ih_l0"]
        from_h = w[f"{name}.weight_hh_l0"] @ h + w[f"{name}.bias_hh_l0"]
        if encoder.cell == "lstm":
            i, f, u, o = np.split(from_x + from_h, 4)
            c = expit(f) * c + expit(i) * np.tanh(u)
            h = expit(o) * np.tanh(c)
        else:
            r, z, _ = np.split(expit(from_x + from_h), 3)
            h = (1 - z) * np.tanh(np.split(from_x, 3)[2] + r * np.split(from_h, 3)[2]) + z * h
        states.append(h)
    return np.array(states)


def recurrent(w, encoder, words):
    ahead, back = _run(w, "ahead", encoder, words), _run(w, "back", encoder, words[::-1])
    states, pooling = np.hstack([ahead, back[::-1]]), getattr(encoder, "pooling", "attention")
    if pooling == "attention":
        weights = softmax(w.linear("queries", np.tanh(w.linear("keys", states))), axis=0)
        return (weights.T @ states).ravel()
    return np.r_[ahead[-1], back[-1]] if pooling == "final" else getattr(states, pooling)(axis=0)


def sentence_state(w, encoder, words):
    words = np.vstack([w["boundaries"][0], words, w["boundaries"][1]])
    h, c = np.zeros((2, len(words) + 2, encoder.dim))  # with a zero row at each end
    g, c_g = np.zeros((2, encoder.dim))
    for _ in range(encoder.n_steps):
        new_h, new_c = np.zeros_like(h), np.zeros_like(c)
        for i, x in enumerate(words, 1):
            gates = w.linear("word_from_input", x) + w.linear("word_from_sentence", g)
            gates = np.split(gates + w.linear("word_from_window", h[i - 1 : i + 2].ravel()), 7)
            sources = [c[i - 1], c[i], c[i + 1], c_g, np.tanh(gates[6])]
            new_c[i] = (softmax(expit(gates[:5]), axis=0) * sources).sum(axis=0)
            new_h[i] = expit(gates[5]) * np.tanh(new_c[i])
        own = np.split(w.linear("sentence_from_itself", g), 3)
        mean = np.split(w.linear("sentence_from_mean", h[1:-1].mean(axis=0)), 2)
        forget = np.vstack([own[0] + mean[0], own[2] + w.linear("sentence_from_word", h[1:-1])])
        c_g = (softmax(expit(forget), axis=0) * np.vstack([c_g, c[1:-1]])).sum(axis=0)
        g, h, c = expit(own[1] + mean[1]) * np.tanh(c_g), new_h, new_c
    return g


def characters(w, text):
    text = f" {text} "
    ngrams = [text[i:j] for i in range(len(text)) for j in range(i + 2, i + 5) if j <= len(text)]
    return np.tanh(w["bias"] + sum(w.row("ngrams", ngram) for ngram in ngrams))


def tensor(w, encoder, vector_of, node):
    """A node is a word, or a pair of nodes."""
    if isinstance(node, str):
        return np.tanh(w.linear("word", vector_of(node)))
    c = np.concatenate([tensor(w, encoder, vector_of, child) for child in node])
    slices = w["tensor"].reshape(len(c), encoder.dim, len(c)).transpose(1, 0, 2) / len(c)
    return np.tanh([c @ each @ c for each in slices] + w.linear("pair", c))


def matrix_vector(w, encoder, vector_of, node):
    if isinstance(node, str):
        u, v, t = np.split(w.row("factors", node).reshape(-1, encoder.dim), [encoder.rank, -1])
        return np.tanh(w.linear("word", vector_of(node))), u.T @ v + np.diag(1 + t[0])
    (a, of_a), (b, of_b) = (matrix_vector(w, encoder, vector_of, child) for child in node)
    vector = np.tanh(w.linear("pair", np.r_[of_b @ a, of_a @ b]))
    return vector, w["matrices"] @ np.vstack([of_a, of_b])


def dependency(w, encoder, vector_of, tree, node):
    """Return a word's state, and the size of its subtree."""
    total, size = w.linear("word", vector_of(tree[node])), 1
    children = [child for child, head in enumerate(tree.parents) if head == node]
    for child in children:
        rank = sum(node < other <= child or child <= other < node for other in children)
        position = f"{'-' if child < node else '+'}{rank}"
        change = w.row("changes", position if encoder.by == "position" else tree.labels[child])
        state, count = dependency(w, encoder, vector_of, tree, child)
        total = total + count * (np.eye(encoder.dim) + change.reshape(encoder.dim, -1)) @ state
        size += count
    return np.tanh(total / size), size
