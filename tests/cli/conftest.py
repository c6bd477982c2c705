import pytest

from compose.cli import main
from tests.inputs import write_word2vec


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, table, texts):
    """Run the command in a folder with table.txt and texts.txt. Return status, output and notes."""
    monkeypatch.chdir(tmp_path)
    write_word2vec(table, tmp_path / "table.txt")
    (tmp_path / "texts.txt").write_text("\n".join(texts) + "\n")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run
