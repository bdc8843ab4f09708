"""Builds a service that is one member of a group."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from rehear.routing.dispatch import Dispatcher
from rehear.routing.holdings import Holdings, Storage
from rehear.routing.membership import Membership
from rehear.routing.partition_engine import PartitionEngine
from rehear.routing.peers import Peers
from rehear.routing.router import Router
from rehear.routing.settings import GroupSettings
from rehear.runtime.folder import Folder
from rehear.runtime.kafka.generations import PartitionGenerations, SharedGenerations
from rehear.runtime.kafka.mirrors import mirror_folder
from rehear.runtime.kafka.runtime import KafkaRuntime
from rehear.settings import Settings
from rehear.wiring.kafka import follow, given_policy
from rehear_streams import diagnostics
from rehear_streams.ports import Models
from rehear_streams.runtime.kafka import instances
from rehear_streams.runtime.kafka.broker import Broker
from rehear_streams.runtime.kafka.following_log import FollowingLog
from rehear_streams.runtime.kafka.settings import KafkaSettings
from rehear_streams.runtime.kafka.topics import prepare


@contextmanager
def in_group(settings: Settings, kafka: KafkaSettings, group: GroupSettings) -> Iterator[Router]:
    """The member joins the group when its `holdings` are entered."""
    diagnostics.set_level(settings.log_level)
    with ExitStack() as opened:
        broker = opened.enter_context(closing(Broker(kafka)))
        layout = prepare(broker)
        own = opened.enter_context(mirror_folder(settings.data, layout.id, "member"))
        notes = opened.enter_context(closing(FollowingLog(own.log, broker, layout, ["notes"])))
        notes.start()
        SharedGenerations(notes, own, settings).start_under(given_policy(settings))
        models: dict[int, Models] = {}

        def open_engine(partition: int, folder: Folder) -> PartitionEngine:
            with ExitStack() as opening:
                log = FollowingLog(folder.log, broker, layout._replace(only=partition))
                erasing = follow(log, folder, opening)
                generations = PartitionGenerations(log, folder, settings, models)
                runtime = KafkaRuntime(log, erasing, opening.pop_all())
            return PartitionEngine(
                log, runtime, generations, settings.timeout, dispatcher.other_shares
            )

        storage = Storage(
            own.path.parent,
            lambda partition: mirror_folder(settings.data, layout.id, f"partition{partition}"),
            open_engine,
            partial(instances.forget, broker),
        )
        membership = Membership(broker, layout.partitions, *group)
        holdings = Holdings(membership, storage)
        peers = opened.enter_context(closing(Peers(membership)))
        dispatcher = Dispatcher(membership, holdings, peers, layout.partitions)
        yield Router(notes, membership, holdings, dispatcher, settings.timeout)
