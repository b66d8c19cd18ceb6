import pytest

from ecannotate import ec


@pytest.mark.parametrize(
    ("text", "number"),
    [("2.7.11", "2.7.11.-"), ("3.6.5.n1", "3.6.5.n1"), ("7", "7.-.-.-"), ("-.-.-.-",) * 2],
)
def test_parse(text, number):
    assert ec.parse(text) == number


@pytest.mark.parametrize(
    "text", ["", "8.1.1.1", "1.-.1.1", "1.1.2001", "1.1.1.1.1", "01.02.03", "x"]
)
def test_parse_refuses(text):
    with pytest.raises(ValueError, match="not an EC number"):
        ec.parse(text)


def test_a_preliminary_number_is_complete():
    assert ec.lineage("3.6.5.n1") == ("-.-.-.-", "3.-.-.-", "3.6.-.-", "3.6.5.-", "3.6.5.n1")


def test_transfers():
    assert ec.current(("1.1.1.32",)) == ("1.1.1.1",)
    assert ec.successors("1.1.1.5") == ("1.1.1.303", "1.1.1.304")
    assert ec.current(("1.1.1.5",)) == ("1.1.1.-",)
    assert ec.current(("1.1.1.9999", "1.1.-.-")) == ("1.1.1.9999",)


def test_every_transfer_ends_at_a_number_in_use():
    _, transfers = ec._nomenclature()
    assert len(transfers) > 1000
    assert not {new for old in transfers for new in ec.successors(old)} & transfers.keys()


def test_names():
    assert ec.name("1.1.1.1") == "alcohol dehydrogenase"
    assert ec.name("1.1.-.-") == "Oxidoreductases: Acting on the CH-OH group of donors"


def test_order():
    numbers = ["1.1.1.-", "1.1.1.2", "1.1.1.10", "1.1.1.300", "1.1.1.n1", "1.2.1.1", "1.14.1.1"]
    assert sorted(set(numbers), key=ec.sort_key) == numbers
