NAMES = ["a_b", "a-b", "A_B", "a%", "a'b", "a' OR '1'='1", 'a"b', "a\\", "../a/b", "a b ", "a\0b"]
NAMES += ["a", "а", "é", "e\u0301", "空間", "🐝"]


def test_spaces_never_see_each_other(memory, space):
    names = [space + name for name in NAMES]
    memory.record_many(
        {"space": name, "id": "same", "text": f"My locker number is {700 + n}."}
        for n, name in enumerate(names)
    )

    for n, name in enumerate(names):
        own = [f"My locker number is {700 + n}."]
        assert [item.text for item in memory.brief(name, "locker number").items] == own
        assert [kept.text for kept in memory.memories(name)] == own
    for name in (space + "a%", space + "a' OR '1'='1", space + "a\0b"):
        assert memory.sql("SELECT space FROM turns", space=name) == [{"space": name}]


def test_one_space_does_not_move_anothers_scores(memory, space):
    memory.record_many({"space": space, "text": t} for t in ["I keep bees.", "I sell honey."])
    before = memory.search(space, "bees and honey", as_of="2100-01-01")

    memory.record_many({"space": space + "2", "text": f"I counted {n} bees."} for n in range(20))
    memory.sync()

    assert len(before) == 2
    assert memory.search(space, "bees and honey", as_of="2100-01-01") == before
