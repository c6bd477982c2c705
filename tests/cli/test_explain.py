import pytest

from compose import GEM, Additive

TABLE = ("--vectors", "table.txt")


@pytest.mark.parametrize("given", [("w1 zzz w2",), ("w1 w2", "w2 w3")])
def test_prints_the_explanation(run, table, given):
    expected = f"{Additive(table).explain(*given)}\n"
    assert run("explain", *given, *TABLE, "--method", "additive") == (0, expected, "")


def test_a_method_that_learns_is_fitted_or_loaded(run, table, texts):
    command = ("explain", "w1 w2", *TABLE, "--method", "gem")
    status, _, notes = run(*command)
    assert (status, "--fit TEXTS" in notes) == (1, True)
    gem = GEM(table).fit(texts)
    assert run(*command, "--fit", "texts.txt")[:2] == (0, f"{gem.explain('w1 w2')}\n")
    gem.save("model")
    assert run("explain", "w1 w2", "--load", "model")[:2] == (0, f"{gem.explain('w1 w2')}\n")
    status, _, notes = run(*command, "--fit", "texts.txt", "--load", "model")
    assert (status, "Leave out --fit or --load" in notes) == (1, True)


def test_an_unknown_text_gets_one_warning(run):
    status, out, notes = run("explain", "w1", "zzz", *TABLE, "--method", "additive")
    assert (status, "unknown" in out) == (0, True)
    assert (notes.count("Warning"), "at argument OTHER:" in notes) == (1, True)
