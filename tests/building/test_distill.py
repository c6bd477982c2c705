import zlib

import numpy as np
import pytest

from compose import Additive, WordVectors
from compose.building import _distill, _teacher, distill
from compose.building._pieces import choose_pieces
from compose.cli import main
from compose.exceptions import DiskFullError, InputError, ParameterError, VocabularyWarning
from tests.damage import fill_disk, flip_a_bit
from tests.inputs import lines, require_module, shared

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Teacher:
    """Gives each word a vector and an importance of its own, neither of which shows alone."""

    def __init__(self, seed=0, fail_after=np.inf):
        self.seed, self.fail_after, self.n_seen = seed, fail_after, 0

    def word(self, word):
        rng = np.random.default_rng([self.seed, zlib.crc32(word.encode())])
        return rng.normal(size=32) * rng.lognormal()

    def encode(self, texts):
        self.n_seen += len(texts)
        if self.n_seen > self.fail_after:
            raise KeyboardInterrupt
        return [np.tanh(sum(map(self.word, text.lower().split())) / 8) for text in texts]


def agreement(table, teach, texts):
    """Correlate the table's cosines between texts with the teacher's."""
    targets = np.array(teach(texts))
    targets /= np.linalg.norm(targets, axis=1, keepdims=True)
    pairs = np.triu_indices(len(texts), 1)
    return np.corrcoef(Additive(table).similarity(texts)[pairs], (targets @ targets.T)[pairs])[0, 1]


@pytest.fixture(scope="module")
def russian():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("абвгдёжзий"), rng.integers(2, 8))) for _ in range(100)]
    return [" ".join(rng.choice(words, rng.integers(3, 9))) for _ in range(800)]


def test_it_beats_its_starting_point_on_held_out_texts(russian, capsys, tmp_path):
    teacher, held_out = Teacher(), russian[600:]
    start = distill(teacher.encode, russian[:600], rounds=0, verbose=False)
    assert capsys.readouterr() == ("", "")
    table = distill(teacher, iter([*russian[:600], None, " "]))
    assert "held-out" in capsys.readouterr().err
    assert (
        agreement(table, teacher.encode, held_out)
        > 0.9
        > agreement(start, teacher.encode, held_out) + 0.1
    )
    word = russian[0].split()[0]
    assert table.counts[table.words.index(word)] == " ".join(russian[:600]).split().count(word)
    assert Additive(table).coverage(word.upper() + "ёж").built == 1
    table.save(tmp_path)
    assert WordVectors.load(tmp_path).fingerprint == table.fingerprint


def test_an_interrupted_run_resumes(russian, tmp_path, monkeypatch):
    monkeypatch.setattr(_distill, "_CHUNK", 100)
    whole = Teacher()
    expected = distill(whole, russian, cache=tmp_path / "other")
    with pytest.raises(KeyboardInterrupt):
        distill(Teacher(fail_after=whole.n_seen - 250), russian, cache=tmp_path)
    resumed = Teacher()
    assert distill(resumed, russian, cache=tmp_path).fingerprint == expected.fingerprint
    assert 300 <= resumed.n_seen < 350


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_bit,
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"}", b"|", 1)),
    ],
)
def test_only_damaged_outputs_are_encoded_again(russian, tmp_path, damage):
    chunks = russian[:100], russian[100:200]
    paths = [_teacher.Teacher(Teacher(), tmp_path).teach(texts) for texts in chunks]
    whole = paths[0].read_bytes()
    damage(paths[0])
    again = _teacher.Teacher(Teacher(), tmp_path)
    assert [again.teach(texts) for texts in chunks] == paths
    assert (paths[0].read_bytes(), again.n_reused) == (whole, 100)


def test_a_full_cache_is_named(russian, tmp_path, monkeypatch):
    fill_disk(monkeypatch, "*.partial")
    with pytest.raises(DiskFullError, match=tmp_path.name):
        distill(Teacher(), russian, cache=tmp_path)


def test_another_teacher_does_not_get_the_first_ones_outputs(russian, tmp_path):
    distill(Teacher(0), russian)
    expected = distill(Teacher(1), russian, cache=tmp_path)
    assert distill(Teacher(1), russian).fingerprint == expected.fingerprint


def test_an_edited_teacher_does_not_either(russian):
    def teacher(texts):
        return Teacher().encode(texts)

    before = distill(teacher, russian)

    def teacher(texts):
        return Teacher().encode([russian[2] if text == russian[1] else text for text in texts])

    assert distill(teacher, russian).fingerprint != before.fingerprint


def test_several_teachers_and_limits_on_size(russian):
    assert distill([Teacher(0), Teacher(1)], russian).dim == 64
    assert distill(Teacher(), russian, dim=8, n_words=60).matrix.shape == (60, 8)


def test_every_digit_and_letter_gets_a_row(russian):
    texts = [*russian, "Ψ 猫 ﬁ\u00adx"]
    table = distill(Teacher(), texts, n_words=60)
    assert Additive(table).coverage("1234567890 0987654321 ψψ 猫 xif").unknown == 0
    assert not {"ﬁ", "##\u00ad"} & set(table.words)
    with pytest.warns(VocabularyWarning, match="n_words=30 leaves letters.*need 49"):
        assert len(distill(Teacher(), texts, n_words=30)) == 30


def test_berts_pieces_gain_the_letters_that_they_lack():
    model = require_module("sentence_transformers").SentenceTransformer(MINILM)
    pieces, rules = choose_pieces(model, [["the cat sat", "Ꮎé 鱻"] * 9], 40)
    assert {"7", "##7", "ꮎ", "##e", "鱻", "cat"} <= set(pieces)
    assert (len(pieces), rules) == (40, "bert")


def test_a_script_without_spaces():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(["北京", "猫", "喜欢", "我们"], 4)) for _ in range(60)]
    table = distill(lambda texts: Teacher().encode(list(map(" ".join, texts))), texts)
    assert {"北京", "猫", "北"} <= set(table.words)
    assert Additive(table).coverage(texts).known == 1


@pytest.mark.parametrize(
    ("teacher", "count", "message"),
    [
        (Teacher(), 5, "at least 50 texts"),
        (7, 60, "teacher must be"),
        ([], 60, "at least one"),
        (lambda texts: np.ones(3), 60, "one row for each text"),
        (lambda texts: {"a": 1}, 60, "not a matrix"),
        (lambda texts: np.full((len(texts), 3), np.nan), 60, "NaN"),
        (lambda texts: np.ones((len(texts), 3)), 60, "the same vector"),
    ],
)
def test_mistakes_are_named(russian, teacher, count, message):
    with pytest.raises((InputError, ParameterError), match=message):
        distill(teacher, russian[:count])


def test_the_command_with_a_real_teacher(tmp_path):
    model = require_module("sentence_transformers").SentenceTransformer(MINILM)
    texts = lines(shared("train/sentences/tatoeba.txt"))[::60]
    (tmp_path / "texts.txt").write_text("\n".join(t for n, t in enumerate(texts) if n % 8), "utf-8")
    scores = []
    for rounds in ("0", "3"):
        options = ["--teacher", MINILM, "--n-words", "1500", "--dim", "64", "--rounds", rounds]
        with pytest.raises(SystemExit, match="0"):
            main(["vectors", "distill", f"{tmp_path}/texts.txt", "-o", f"{tmp_path}/out", *options])
        table = WordVectors.load(tmp_path / "out")
        scores.append(agreement(table, model.encode, texts[::8]))
    assert set(table.words) < set(model.tokenizer.get_vocab())
    assert scores[1] > scores[0] + 0.05
