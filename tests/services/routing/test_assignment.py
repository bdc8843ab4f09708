from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from rehear.routing.assignment import divide

STORED = st.dictionaries(st.sampled_from("abcdef"), st.sets(st.integers(0, 20)), min_size=1)


def shares(owners, members):
    return {member: {n for n, owner in enumerate(owners) if owner == member} for member in members}


@given(st.integers(1, 20), STORED)
def test_shares_are_even_and_a_second_rebalance_moves_nothing(partitions, stored):
    owners = divide(partitions, stored)
    sizes = [Counter(owners)[member] for member in stored]
    assert sum(sizes) == partitions
    assert max(sizes) - min(sizes) <= 1
    assert divide(partitions, shares(owners, stored)) == owners


@given(st.integers(1, 40), st.integers(1, 6))
def test_only_the_share_of_a_member_that_comes_or_goes_moves(partitions, size):
    members = "bcdefg"[:size]
    before = divide(partitions, dict.fromkeys(members, ()))
    after = divide(partitions, shares(before, "a" + members))
    assert all(new in (old, "a") for old, new in zip(before, after, strict=True))
    left = divide(partitions, shares(after, "a" + members[1:]))
    assert all(old in (new, "b") for old, new in zip(after, left, strict=True))


def test_a_member_that_restarts_gets_back_what_is_on_its_disk():
    assert divide(4, {"a": {0, 1, 2, 3}, "b": {0, 1}}) == ["b", "b", "a", "a"]
