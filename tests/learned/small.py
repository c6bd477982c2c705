"""Every encoder at a size that trains in a moment."""

import compose
from compose import learned
from compose.learned._learned import _part

ENCODERS = {
    "average": learned.Average(),
    "deep-average": learned.DeepAverage(dim=16, n_layers=2),
    **{
        f"{cell}-{pooling}": learned.Recurrent(cell=cell, dim=8, pooling=pooling, dropout=0.1)
        for cell in ("lstm", "gru")
        for pooling in ("max", "mean", "final", "attention")
    },
    "self-attentive": learned.SelfAttentive(dim=8, attention_dim=5, n_heads=3, penalty=0.1),
    "sentence-state": learned.SentenceState(dim=12, n_steps=3, dropout=0.1),
    "characters": learned.CharacterNgrams(dim=8),
    "matrix-vector": learned.MatrixVector(dim=12, rank=2),
    "tensor": learned.NeuralTensor(dim=12),
    "dependency": learned.DependencyNetwork(dim=12),
}

_NARROW = {"encoder__dim": 4}
PRESETS = {
    "learned": {},
    "dan": {"encoder__dim": 16},
    **{f"bilstm-{pooling}": _NARROW for pooling in ("final", "mean", "max", "attention")},
    "infersent": _NARROW | {"objective__dim": 4},
    "self-attentive": _NARROW | {"encoder__attention_dim": 3, "encoder__n_heads": 2},
    "s-lstm": _NARROW | {"encoder__n_steps": 3},
    "paragram": {},
    "charagram": _NARROW,
    "mv-rnn": _NARROW,
    "rntn": _NARROW,
    "dt-rnn": _NARROW,
}


def small(name, table):
    return compose.make(name, table, n_epochs=1, **PRESETS[name])


def targets(composer, texts):
    """Make up what the composer's objective needs."""
    labels, objective = [at % 2 for at in range(len(texts))], _part(composer, "objective")
    if isinstance(objective, learned.Labels):
        return labels
    others = texts[::-1]
    return (
        others if isinstance(objective, learned.Paraphrase) else [*zip(others, labels, strict=True)]
    )
