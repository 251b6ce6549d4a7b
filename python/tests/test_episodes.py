import asyncio

import pytest
import reins
from reins.v1.episode_pb2 import Episode


def test_an_episode_is_started_and_kept(robot):
    kept_before = robot.episodes().kept_count
    started = robot.start_episode("wave")
    assert robot.episodes().current.state == Episode.STATE_RECORDING
    with pytest.raises(reins.Refused) as refusal:
        robot.start_episode("nod")
    assert refusal.value.code == "episode_running"
    kept = robot.keep_episode()
    assert (kept.id, kept.task, kept.state) == (started.id, "wave", Episode.STATE_KEPT)
    assert robot.episodes().kept_count == kept_before + 1


def test_an_episode_outlasts_its_caller(hub, robot):
    async def start():
        async with await reins.aio.connect(hub.url, key=hub.keys["driver"]) as caller:
            return await caller.start_episode("wave")

    started = asyncio.run(start())
    assert robot.episodes().current.id == started.id
    assert robot.discard_episode().state == Episode.STATE_DISCARDED
