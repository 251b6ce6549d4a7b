import pytest
import reins
from rig import CAMERAS, Cart, Hub, eventually


@pytest.fixture(scope="session")
def hub(tmp_path_factory):
    started = Hub(tmp_path_factory.mktemp("state"))
    yield started
    started.close()


@pytest.fixture(scope="session")
def cart(hub):
    started = Cart(hub.socket)
    yield started
    started.close()


@pytest.fixture
def robot(hub, cart):
    with reins.connect(hub.url, key=hub.keys["driver"]) as connected:
        # The last test's lease may outlast its connection by a moment.
        eventually(lambda: not (state := connected.state()).warning and not state.HasField("driver"))
        yield connected
    cart.frozen = set()


@pytest.fixture
def observations(robot):
    return robot.observe(CAMERAS, ["state"])
