import hashlib
import socket
import ssl

import pytest
import reins


def secure(hub):
    return f"https://127.0.0.1:{hub.port}"


def test_a_pin_signs_in_over_tls_with_the_authority_file(hub):
    with reins.connect(secure(hub), pin=hub.pin, authority=hub.state / "authority.crt") as robot:
        assert robot.manifest().id == "cart"


def test_a_key_signs_in_over_tls_with_the_fingerprint(hub):
    der = ssl.PEM_cert_to_DER_cert((hub.state / "authority.crt").read_text())
    fingerprint = hashlib.sha256(der).digest().hex(":").upper()
    with reins.connect(secure(hub), key=hub.keys["viewer"], fingerprint=fingerprint) as robot:
        assert robot.manifest().id == "cart"


@pytest.mark.parametrize("variable", ["REINS_HUB_AUTHORITY", "SSL_CERT_FILE"])
def test_the_key_and_the_authority_come_from_the_environment(hub, monkeypatch, variable):
    monkeypatch.setenv("REINS_KEY", hub.keys["viewer"])
    monkeypatch.setenv(variable, str(hub.state / "authority.crt"))
    with reins.connect(secure(hub)) as robot:
        assert robot.manifest().id == "cart"


def test_a_hub_that_is_not_trusted_gets_no_key(hub):
    with pytest.raises(reins.LinkLost, match="`authority` or `fingerprint`"):
        reins.connect(secure(hub), key=hub.keys["viewer"])
    with pytest.raises(reins.LinkLost) as wrong:
        reins.connect(secure(hub), key=hub.keys["viewer"], fingerprint="00" * 32)
    assert wrong.value.code == "untrusted"


def test_a_wrong_pin_or_key_fails_to_sign_in(hub):
    with pytest.raises(reins.SignInFailed, match="Tries left") as wrong:
        reins.connect(hub.url, pin=f"{(int(hub.pin) + 1) % 10**6:06}")
    assert wrong.value.code == "wrong_pin"
    with pytest.raises(reins.SignInFailed):
        reins.connect(hub.url, key="none")


def test_an_absent_hub_or_robot_is_a_lost_link(hub):
    with socket.socket() as unused, pytest.raises(reins.LinkLost) as no_hub:
        unused.bind(("127.0.0.1", 0))
        reins.connect(f"http://127.0.0.1:{unused.getsockname()[1]}", key="any")
    with pytest.raises(reins.LinkLost) as no_robot:
        reins.connect(hub.url, robot="other", key=hub.keys["viewer"])
    assert (no_hub.value.code, no_robot.value.code) == ("hub_unreachable", "robot_offline")


def test_an_address_without_a_scheme_is_explained():
    with pytest.raises(ValueError, match="looks like"):
        reins.connect("localhost:7780", key="any")
