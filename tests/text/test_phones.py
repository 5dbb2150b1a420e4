import pytest

from feedsift.text.index import EntityIndex, Mentions


def is_listed(author, listed):
    return bool(Mentions([""], ["sms"], [author]).named(EntityIndex([f"sender:sms:{listed}"])))


SPELLINGS = [
    ["+447700900123", "447700900123", "00447700900123", "+44 (0)7700 900-123", "tel:+447700900123"],
    ["+12025550143", "1 202 555 0143", "whatsapp:+1 (202) 555-0143", "＋１２０２５５５０１４３"],
]


@pytest.mark.parametrize("spellings", SPELLINGS)
def test_a_listed_number_stands_for_each_of_its_spellings(spellings):
    assert all(is_listed(author, listed) for listed in spellings for author in spellings)


@pytest.mark.parametrize(
    ("whole", "national"), [("+447700900123", "07700 900123"), ("+12025550143", "(202) 555-0143")]
)
def test_a_number_without_its_country_matches_either_way(whole, national):
    assert is_listed(national, whole)
    assert is_listed(whole, national)


@pytest.mark.parametrize(
    ("listed", "other"),
    [
        ("+447700900123", "+337700900123"),
        ("+447700900123", "+447700900124"),
        ("1234567890", "91234567890"),  # the ids of two accounts
        ("user1234567", "1234567"),
        ("015", "15"),
    ],
)
def test_another_author_does_not_match(listed, other):
    assert not is_listed(other, listed)
