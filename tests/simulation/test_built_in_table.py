from bci_zs.io.tables.attributes import read_attributes
from bci_zs.simulation import PAPER_CLASSES

TABLE = read_attributes()


def test_the_table_starts_with_the_papers_nouns():
    assert tuple(TABLE.index[:60]) == PAPER_CLASSES
    assert len(TABLE) >= 150


def test_questions_are_graded_and_tell_every_class_apart():
    assert TABLE.shape[1] >= 40
    assert all(question.endswith("?") for question in TABLE.columns)
    assert TABLE.isin([1, 2, 3, 4, 5]).all(axis=None)
    assert (TABLE.nunique() > 1).all()
    assert not TABLE.duplicated().any()
