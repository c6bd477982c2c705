"""Read the files of SentEval's classification tasks. A split is "train", "dev" or "test"."""

from compose.evaluation._task import Run
from compose.evaluation._tasks._examples import Example
from compose.evaluation._tasks._lines import lines, records
from compose.evaluation._tasks._similarity import SICK_FILES
from compose.exceptions import FormatError

# The files of class 1 and of class 0.
POLAR_FILES = {
    "mr": ("MR/rt-polarity.pos", "MR/rt-polarity.neg"),
    "cr": ("CR/custrev.pos", "CR/custrev.neg"),
    "subj": ("SUBJ/subj.objective", "SUBJ/subj.subjective"),
    "mpqa": ("MPQA/mpqa.pos", "MPQA/mpqa.neg"),
}
BINARY = ("0", "1")
INFERENCES = ("entailment", "neutral", "contradiction")
_QUESTIONS = ("ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM")
_FEWEST_OF_A_CLASS = 3


def read_polar(run: Run, name: str) -> list[Example]:
    """Return the lines of both classes. Blank ones count, as in the published sizes."""
    examples = []
    for label, file in zip((1, 0), POLAR_FILES[name], strict=True):
        path = run.file(file)
        texts = lines(path)
        if len(texts) < _FEWEST_OF_A_CLASS:
            raise FormatError(f"{path} has only {len(texts)} line(s). Get it again.")
        examples += [Example((text,), label) for text in texts]
    return examples


def read_columns(
    run: Run,
    file: str,
    texts: tuple[int, ...],
    label: int,
    classes: tuple[str, ...],
    *,
    header: bool = True,
) -> list[Example]:
    """Read tab-separated columns, counted from 0, in which quotes are plain characters."""

    def parse(line: str) -> Example:
        fields = line.split("\t")
        return Example(tuple(fields[at] for at in texts), classes.index(fields[label].strip()))

    expected = (
        f"text in column {' and '.join(str(at + 1) for at in texts)}, and one of "
        f"{', '.join(classes)} in {'the last column' if label == -1 else f'column {label + 1}'}"
    )
    return records(run.file(file), parse, expected, header=header)


def read_sst2(run: Run, split: str) -> list[Example]:
    """Return sentences, and in train also phrases, that are negative or positive."""
    return read_columns(run, f"SST/binary/sentiment-{split}", (0,), 1, BINARY, header=False)


def read_sst5(run: Run, split: str) -> list[Example]:
    """Return sentences with a sentiment from 0 to 4."""

    def parse(line: str) -> Example:
        label, text = line.split(" ", 1)
        return Example((text,), ("0", "1", "2", "3", "4").index(label))

    path = run.file(f"SST/fine/sentiment-{split}")
    return records(path, parse, "a label from 0 to 4, a space and a sentence")


def read_trec(run: Run, split: str) -> list[Example]:
    """Return questions with their coarse types. There is no dev split."""

    def parse(line: str) -> Example:
        label, text = line.split(" ", 1)
        return Example((text,), _QUESTIONS.index(label.partition(":")[0]))

    path = run.file({"train": "TREC/train_5500.label", "test": "TREC/TREC_10.label"}[split])
    return records(path, parse, "a type such as NUM:dist, a space and a question")


def read_mrpc(run: Run, split: str) -> list[Example]:
    """Return pairs, with 1 for a paraphrase. There is no dev split."""
    return read_columns(run, f"MRPC/msr_paraphrase_{split}.txt", (3, 4), 0, BINARY)


def read_sick_e(run: Run, split: str) -> list[Example]:
    """Return pairs with their entailment labels."""
    classes = tuple(label.upper() for label in INFERENCES)
    return read_columns(run, f"SICK/SICK_{SICK_FILES[split]}.txt", (1, 2), 4, classes)


def read_snli(run: Run, split: str) -> list[Example]:
    """Return the pairs of three aligned files, without those on which raters disagreed."""
    *sides, gold = (run.file(f"SNLI/{part}.{split}") for part in ("s1", "s2", "labels"))
    classes = (*INFERENCES, "-")
    labels = records(gold, lambda line: classes.index(line.strip()), " or ".join(INFERENCES))
    left, right = map(lines, sides)
    for path, texts in zip(sides, (left, right), strict=True):
        if len(texts) != len(labels):
            raise FormatError(
                f"{path} has {len(texts):,} lines, but {gold.name} has {len(labels):,} labels."
            )
    rows = zip(left, right, labels, strict=True)
    return [Example((u, v), label) for u, v, label in rows if classes[label] != "-"]
