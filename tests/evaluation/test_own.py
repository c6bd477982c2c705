import gzip
import json
import zipfile

import numpy as np
import pytest

from compose.evaluation._tasks._own import labels_task, pairs_task
from compose.exceptions import (
    ComposeWarning,
    FormatError,
    InputError,
    MissingFileError,
    ParameterError,
)
from tests.evaluation.runs import PlainRun, scores
from tests.evaluation.word_counts import WordCounts

PAIRS = 'left,right,score\n"aa, bb",aa bb,4.5\naa bb,aa cc,2\naa bb,cc dd,0.25\n'
LABELS = "text,label\n" + "good tea,yes\nbad tea,no\n" * 4


@pytest.fixture
def file(tmp_path):
    def write(content, name="Mine.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def outcome_of(task):
    return task.run(PlainRun(None, WordCounts()))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (PAIRS, {}),
        (PAIRS.encode("utf-16"), {}),
        (gzip.compress(PAIRS.encode(), mtime=0), {}),
        (PAIRS.replace("\n", "\r\n") + ",,\r\n\r\n", {}),
        (PAIRS.replace(",", ";").replace(".", ","), {}),
        (PAIRS.replace(",", "\t"), {}),
        (PAIRS.replace("left,right,score", "Sentence 1,sentence_2,Label"), {}),
        (PAIRS.replace("left,right", "query,title"), {}),
        (PAIRS.replace("left,right,score", "q,t,grade"), {"score": "Grade"}),
        (PAIRS.replace("\n", ",note\n"), {}),
    ],
    ids=range(10),
)
def test_pairs(file, content, columns):
    outcome = outcome_of(pairs_task(file(content), **columns))
    assert outcome.gold.tolist() == [4.5, 2, 0.25]
    np.testing.assert_allclose(outcome.predicted, [1, 0.5, 0])


def test_a_title_is_skipped_with_a_warning(file):
    with pytest.warns(ComposeWarning, match="header on line 3"):
        assert len(outcome_of(pairs_task(file("Ratings,,\n,,\n" + PAIRS))).gold) == 3


@pytest.mark.parametrize(("rare", "folds"), [(3, 3), (7, 7), (12, 10)])
def test_a_small_class_gives_fewer_folds(file, rare, folds):
    rows = "good fine nice warm tea,yes\n" * 12 + "bad cold weak old milk,no \n" * rare
    outcome = outcome_of(labels_task(file("review,label\n" + rows)))
    assert (outcome.details["folds"], outcome.details["classes"]) == (folds, ["yes", "no"])
    assert scores(outcome)[0] == 100


@pytest.mark.parametrize(
    ("make", "kind", "content"), [(pairs_task, "pairs", PAIRS), (labels_task, "labels", LABELS)]
)
def test_a_recipe_makes_the_task_again_from_anywhere(file, monkeypatch, make, kind, content):
    path = file(content)
    monkeypatch.chdir(path.parent)
    task = make(path.name)
    monkeypatch.chdir(path.parent.parent)
    recipe = json.loads(json.dumps(task.recipe()))
    assert recipe.pop("kind") == kind
    again = make(**recipe)
    assert (again.name, again.title, again.recipe()) == ("mine", "Mine", task.recipe())
    assert outcome_of(again).predicted.tolist() == outcome_of(task).predicted.tolist()


@pytest.mark.parametrize(
    ("make", "content", "message"),
    [
        (pairs_task, "", "is empty"),
        (pairs_task, "left,right,score\n", "no rows"),
        (pairs_task, PAIRS + "a,b,high\n", "line 5 has 'high' in column 'score'"),
        (pairs_task, PAIRS + "a,b,nan\n", "line 5 has 'nan'"),
        (pairs_task, PAIRS + "a,,1\n", "line 5 has nothing in column 'right'"),
        (pairs_task, PAIRS + "a,b\n", "line 5 has 2 cell"),
        (pairs_task, "left;right;score\na;b;1,250\na;c;900\n", "line 2 has '1,250'"),
        (pairs_task, "left,right,score\na,b,1\na,c,1\n", "nothing to correlate"),
        (labels_task, LABELS + "tea,maybe\n", "line 10 has 'maybe' .* a class of 1"),
        (labels_task, LABELS + "tea,Yes\n", "line 10 has 'Yes' .* earlier line has 'yes'"),
        (labels_task, "text,label\na,1\nb,1.0\n", "Spell each class one way"),
        (labels_task, LABELS + "tea,#N/A\n" * 3, "line 10 .* missing label"),
        (labels_task, LABELS.replace("no", "yes"), "nothing to tell apart"),
    ],
)
def test_faults_of_a_file(file, make, content, message):
    with pytest.raises(FormatError, match=message):
        make(file(content))


def test_a_name_that_two_columns_have_is_refused(file):
    with pytest.raises(FormatError, match="2 columns named 'label'"):
        labels_task(file(LABELS.replace("text,", "label,")), label="label")


def test_a_class_named_text_is_not_taken_for_the_header(file):
    task = labels_task(file("post,label\n" + "a photo,image\nan essay,text\n" * 3))
    assert outcome_of(task).details["classes"] == ["image", "text"]


@pytest.mark.parametrize(
    ("make", "content", "options", "message"),
    [
        (pairs_task, PAIRS.partition("\n")[2], {}, "add a header"),
        (pairs_task, "left,right,score,rating\na,b,1,2\n", {}, "with score=NAME"),
        (pairs_task, "n,sentence,score\n1,b,1\n", {}, "left=NAME"),
        (pairs_task, PAIRS, {"score": "scores"}, "Did you mean 'score'"),
        (pairs_task, PAIRS, {"left": "left", "right": "left"}, "another column"),
        (pairs_task, PAIRS, {"left": 0}, "left must be a name"),
        (labels_task, "a,b\nx,y\n", {}, "text=NAME and label=NAME"),
        (labels_task, "id,label\nx1,y\n", {}, "with text=NAME"),
        (labels_task, LABELS, {"name": ""}, "name must be"),
    ],
)
def test_nothing_is_guessed(file, make, content, options, message):
    with pytest.raises(ParameterError, match=message):
        make(file(content), **options)


def test_faults_of_a_path(file, tmp_path):
    with pytest.raises(MissingFileError, match=r"Did you mean 'Mine\.csv'"):
        pairs_task(file(PAIRS).with_name("Mines.csv"))
    with pytest.raises(ParameterError, match="path must be"):
        pairs_task([PAIRS])
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.csv", PAIRS)
    with pytest.raises(InputError, match="unpack it first"):
        pairs_task(tmp_path / "all.zip" / "a.csv")


@pytest.mark.parametrize(
    ("make", "content", "columns"),
    [
        (pairs_task, PAIRS.replace("score", "балл"), {"score": "балл"}),
        (labels_task, LABELS.replace("label", "класс"), {"label": "класс"}),
    ],
)
def test_a_named_encoding_is_kept_in_the_recipe(file, make, content, columns):
    plain = make(file(content, "plain.csv"), **columns)
    assert "encoding" not in plain.recipe()
    path = file(content.encode("cp1251"))
    recipe = make(path, **columns, encoding="cp1251").recipe()
    del recipe["kind"]
    assert outcome_of(make(**recipe)).gold.tolist() == outcome_of(plain).gold.tolist()
    with pytest.raises(FormatError, match="line 1 is not UTF-8 text"):
        make(path, encoding="utf-8")
    with pytest.raises(ParameterError, match="encoding must be"):
        make(path, encoding="cp9")
