from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import Mock

from kafka_processes import until
from rehear.routing.assignment import Assignment, Member
from rehear.routing.holdings import Holdings, Storage
from rehear_streams.domain.errors import StoreError


def test_a_partition_that_cannot_be_opened_keeps_its_folder_and_holds_up_no_other(tmp_path):
    me, damaged = Member(url="http://localhost", sha256="0"), {0}
    membership = SimpleNamespace(me=me, assignment=Assignment(), join=Mock(), close=Mock())
    (tmp_path / "partition0-1").mkdir()

    def open_engine(partition, _folder):
        if partition in damaged:
            raise StoreError("it holds records that Kafka has lost")
        return Mock(unprojected=lambda: 0)

    with Holdings(membership, Storage(tmp_path, nullcontext, open_engine, Mock())) as holdings:
        membership.assignment = Assignment(members=[me], owners=[0, 0, 0])
        until(lambda: holdings.partitions() == [1, 2], 30)
        assert (tmp_path / "partition0-1").exists()
        damaged.clear()
        until(lambda: holdings.partitions() == [0, 1, 2], 30)
