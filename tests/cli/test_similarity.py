from pathlib import Path

from compose import GEM, Additive

PAIR = ("w1 w2", "w2 w3")
COMMAND = ("similarity", *PAIR, "--vectors", "table.txt")


def test_prints_the_cosine(run, table):
    expected = f"{Additive(table).similarity(*PAIR):.4f}\n"
    assert run(*COMMAND, "--method", "additive") == (0, expected, "")


def test_a_method_that_learns_needs_a_corpus(run, table, texts):
    status, _, notes = run(*COMMAND, "--method", "gem")
    assert (status, "--fit TEXTS" in notes) == (1, True)
    expected = f"{GEM(table).fit(texts).similarity(*PAIR):.4f}\n"
    assert run(*COMMAND, "--method", "gem", "--fit", "texts.txt") == (0, expected, "")


def test_sif_is_not_fitted_on_the_two_texts(run):
    _, out, _ = run(*COMMAND, "--set", "frequencies=zipf")
    assert float(out) > 0


def test_fitting_on_a_column(run, texts):
    Path("texts.csv").write_text("n,review\n" + "".join(f"1,{text}\n" for text in texts))
    gem = (*COMMAND, "--method", "gem", "--fit")
    assert run(*gem, "texts.csv", "--column", "review") == run(*gem, "texts.txt")
    assert "--column NAME" in run(*gem, "texts.csv")[2]
    assert "--fit TEXTS" in run(*COMMAND, "--column", "review")[2]


def test_fitting_on_an_empty_file(run):
    Path("empty.txt").touch()
    status, _, notes = run(*COMMAND, "--fit", "empty.txt")
    assert (status, "empty.txt holds no texts." in notes) == (1, True)


def test_an_unknown_text_is_named(run):
    status, out, notes = run("similarity", "w1", "zzz", *COMMAND[3:], "--method", "additive")
    assert (status, out) == (0, "0.0000\n")
    assert "at argument B: the table lacks 'zzz'" in notes
    assert "--set on_empty=ignore" in notes
