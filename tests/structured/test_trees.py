import gzip
import pickle
import re
import sys

import pytest
from numpy.testing import assert_array_equal

from compose import Additive
from compose.exceptions import (
    FormatError,
    InputError,
    MissingExtraError,
    MissingFileError,
    ParameterError,
)
from compose.structured import Tree, frequent_phrases, parse, read_brackets, read_conllu
from compose.structured._analysis import Piece, analyse
from tests.inputs import lines, require_module, shared


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "trees").write_text(text, "utf-8")
        return tmp_path / "trees"

    return write


def brackets(tree):
    """Write a tree out again, from the bottom up."""
    children, texts = tree.children(), {}
    for level in tree.levels():
        for node in level:
            inside = " ".join(texts[child] for child in children[node]) or tree[node]
            texts[node] = f"({tree.labels[node]} {inside})"
    return texts[tree.root]


def test_brackets(write):
    path = write("( (S (NP (DT a)\n (NN 8\xa01\\/2))\n (VP (VB -LRB-))) ) (2 ok)\n(NP the (N end))")
    first, second, third = read_brackets(path)
    assert list(first) == ["a", "8\xa01/2", "("]
    assert first.parents == (3, 3, 4, 5, 5, -1)
    assert first.labels == ("DT", "NN", "VB", "NP", "VP", "S")
    assert first.levels() == [[0, 1, 2], [3, 4], [5]]
    assert second == Tree(["ok"], [-1], ["2"], kind="constituency")
    assert third.labels == ("", "N", "NP")


def test_children_are_in_the_order_of_the_words(write):
    (tree,) = read_brackets(write("(S (A (B x) (C y)) (D z))"))
    assert tree.children() == [[], [], [], [0, 1], [3, 2]]


def test_depth_has_no_limit(write):
    (tree,) = read_brackets(write("(1 (2 w) " * 5000 + "(2 w)" + ")" * 5000))
    assert len(tree.levels()) == 5001
    assert {len(below) for below in tree.children()} == {0, 2}
    assert {pickle.loads(pickle.dumps(tree)), Tree(**vars(tree))} == {tree}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(A b)\n(A (B c)\n(A d)", "line 2 starts a tree that lacks a closing"),
        ("(A b)\n(A b))", r"line 2 has '\)' outside"),
        ("plain words", "line 1 has 'plain' outside"),
        ("\n(A (B) c)", r"line 2 has \(B\), brackets that hold no word"),
        (" \n", "holds no tree"),
    ],
)
def test_bad_brackets(write, text, message):
    with pytest.raises(FormatError, match=message):
        list(read_brackets(write(text)))


@pytest.mark.parametrize("read", [read_brackets, read_conllu])
def test_a_missing_file_is_refused_at_once(read, tmp_path):
    with pytest.raises(MissingFileError):
        read(tmp_path / "absent")


def test_the_sentiment_treebank_comes_back_as_it_is_written():
    path = shared("train/sst_trees/train.txt")
    for tree, line in zip(read_brackets(path), lines(path), strict=True):
        assert len(tree.parents) == 2 * len(tree) - 1
        assert re.search(r"-[LR][RSC]B-|\\", line) or brackets(tree) == line


def test_conllu(tmp_path):
    rows = "1 Dogs dog NOUN _ _ 2 nsubj _ _\n2 barked _ VERB _ _ 0 root _ _\n\n"
    rows += "1 Hi _ _ _ _ 0 root _ _"
    (tmp_path / "a.gz").write_bytes(gzip.compress(rows.replace(" ", "\t").encode()))
    full, bare = read_conllu(tmp_path / "a.gz")
    assert full.lemmatized() == Tree(
        ["dog", "barked"], [1, -1], ["nsubj", "root"], tags=["NOUN", "VERB"], lemmas=full.lemmas
    )
    assert list(full) == ["Dogs", "barked"]
    assert bare == Tree(["Hi"], [-1], ["root"])
    with pytest.raises(InputError, match="has no lemmas"):
        bare.lemmatized()


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (("ab", [1, -1], "xy"), "dependency", "tokens must be a list"),
        ((["a", "b"], [2, -1], ["x", "y"]), "dependency", "parents must be"),
        ((["a", "b"], [1, -1], ["x"]), "dependency", "labels must have 2"),
        ((["a", "b"], [-1, -1], ["x", "y"]), "dependency", "but 2 do"),
        ((["a", "b", "c"], [1, 0, -1], ["x"] * 3), "dependency", "circle"),
        ((["a"], [1, -1], ["x", "y"]), "dependency", "one parent for each"),
        ((["a", "b"], [1, -1], ["x", "y"]), "constituency", "leaves"),
    ],
)
def test_what_is_not_a_tree(arguments, kind, message):
    with pytest.raises(InputError, match=message):
        Tree(*arguments, kind=kind)


def test_any_composer_takes_trees(space, trees):
    composer = Additive(space)
    assert_array_equal(composer.transform(trees), composer.transform(map(list, trees)))


@pytest.mark.parametrize(
    "labels", ["compound nsubj root amod obj", "compound nsubj ROOT amod dobj"]
)
@pytest.mark.parametrize("tags", [None, ["NOUN", "NOUN", "VERB", "ADJ", "NOUN"]])
def test_frequent_phrases_are_adjacent_under_either_scheme(labels, tags):
    tree = Tree(
        ["Farm", "dogs", "eat", "old", "bones"], [1, 2, -1, 4, 2], labels.split(), tags=tags
    )
    expected = {("farm", "dogs"), ("dogs", "eat"), ("old", "bones")}
    assert set(frequent_phrases([tree] * 2, min_count=2)) == expected
    assert not frequent_phrases([tree] * 2, min_count=3)
    with pytest.raises(InputError, match="position 1"):
        frequent_phrases([tree, "farm dogs"])


def test_spacy():
    nlp = require_module("en_core_web_sm").load()
    text = "My dog devoured the leftovers. It slept."
    both, empty, again = parse([text, " ", nlp(text)], nlp)
    assert both == again
    assert (both.root, both.labels[4], both.lemmatized()[2]) == (2, "dobj", "devour")
    assert (both.parents[7], both.labels[7]) == (2, "parataxis")
    assert list(empty) == [""]
    assert [tree.parents for tree in parse(nlp(text).sents)][1] == (1, -1, 1)
    with pytest.raises(InputError, match="not parsed"):
        list(parse([nlp.make_doc(text)]))
    with pytest.raises(ParameterError, match="spacy download"):
        list(parse([text], "no_such_pipeline"))


def test_parse_takes_a_column_with_missing_texts():
    nlp, pd = require_module("en_core_web_sm").load(), require_module("pandas")
    frame = pd.DataFrame({"ents": ["a dog", None, "cats"]}, index=[2, 1, 0])
    for texts in (frame, frame["ents"], ["a dog", float("nan"), "cats"]):
        assert list(map(list, parse(texts, nlp))) == [["a", "dog"], [""], ["cats"]]
    with pytest.raises(InputError, match="2 columns"):
        parse(frame.assign(label=1), nlp)
    with pytest.raises(InputError, match="Wrap one in a list"):
        parse(nlp("a dog"))


@pytest.mark.parametrize("function", [frequent_phrases, parse])
def test_what_is_not_several_texts(function, trees, tmp_path):
    for given in (trees[0], tmp_path, 5):
        with pytest.raises(InputError, match="Expected"):
            function(given)


def test_parse_without_spacy(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(MissingExtraError, match="parse"):
        list(parse(["a dog"]))
    with pytest.raises(InputError, match="Wrap one in a list"):
        parse("a dog")
    with pytest.raises(InputError, match="Expected a string"):
        list(parse([7]))


@pytest.mark.parametrize(
    ("read", "text"),
    [(read_conllu, "1\tчай\t_\t_\t_\t_\t0\troot\t_\t_\n"), (read_brackets, "(NP (NN чай))")],
)
def test_a_named_encoding(tmp_path, read, text):
    (path := tmp_path / "trees").write_text(text, "koi8-r")
    assert [tree.tokens for tree in read(path, encoding="koi8-r")] == [("чай",)]
    with pytest.raises(FormatError, match="line 1 is not ASCII text"):
        list(read(path, encoding="ascii"))
    with pytest.raises(ParameterError, match="encoding must be"):
        read(path, encoding="koi9")


def test_a_long_chain_of_modifiers_keeps_its_order():
    n = 20_000
    chain = Tree(["old"] * n + ["dog"], [*range(1, n + 1), -1], ["amod"] * n + ["root"])
    assert analyse(chain, [True] * len(chain)).pieces == [Piece(None, tuple(range(n + 1)))]
