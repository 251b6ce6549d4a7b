"""Dials a hub, and signs in."""

import asyncio
import hashlib
import os
import secrets
import ssl
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import grpc

from ._calls import Metadata, Request, Response, typed_errors
from .errors import LinkLost, SignInFailed
from .v1.auth_pb2 import AuthenticateRequest
from .v1.auth_pb2_grpc import AuthServiceStub

# The hub has a certificate for this name from its own authority, whatever address is dialled.
PINNED_NAME = "hub.reins.internal"
OWN_AUTHORITY_NAME = b"Reins authority "
# A robot that asks its owner for consent may take 20 s to admit a session.
CALL_SECONDS = 40
MAX_CERTIFICATE_BYTES = 65_536
OPTIONS: list[tuple[str, int | str]] = [
    # Each channel gets a connection of its own, so that a command never waits behind a picture.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.max_receive_message_length", 16 << 20),
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


@dataclass
class Hub:
    """Where a hub is, how it is trusted, and who calls it."""

    target: str
    credentials: grpc.ChannelCredentials | None
    pinned: bool
    robot: str
    token: str = field(default="", repr=False)
    # It ties the video to the lease, so that the rate follows this program's link while it drives.
    viewer_id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def metadata(self) -> Metadata:
        headers = {"authorization": self.token and f"Bearer {self.token}", "reins-robot": self.robot}
        return tuple((name, value) for name, value in headers.items() if value)

    def dial(self) -> grpc.aio.Channel:
        if self.credentials is None:
            return grpc.aio.insecure_channel(self.target, OPTIONS)
        pin = [("grpc.ssl_target_name_override", PINNED_NAME)] if self.pinned else []
        return grpc.aio.secure_channel(self.target, self.credentials, [*OPTIONS, *pin])

    async def call(self, method: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request) -> Response:
        with typed_errors():
            return await method(request, metadata=self.metadata, timeout=CALL_SECONDS)

    async def sign_in(self, channel: grpc.aio.Channel, pin: str, name: str) -> None:
        request = AuthenticateRequest(robot=self.robot, pin=pin, name=name)
        answer = await self.call(AuthServiceStub(channel).Authenticate, request)
        if answer.HasField("retry_after"):
            raise SignInFailed("locked", f"Too many wrong PINs. Try again in {answer.retry_after.seconds + 1} s.")
        if not answer.authenticated:
            raise SignInFailed("wrong_pin", f"Wrong PIN. Tries left: {answer.attempts_remaining}.")
        self.token = answer.token


async def locate(url: str, robot: str, authority: str | os.PathLike[str] | None, fingerprint: str | None) -> Hub:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise ValueError(f'a hub\'s address looks like "https://rover.local:7780", not {url!r}')
    if parts.path.strip("/"):
        raise ValueError(f"gRPC cannot reach a hub under a sub-path such as {parts.path}: give the hub's own address")
    target = parts.netloc if parts.port else f"{parts.netloc}:{443 if parts.scheme == 'https' else 80}"
    if parts.scheme == "http":
        if fingerprint:
            raise ValueError("a fingerprint proves nothing over http://: use https://")
        return Hub(target, None, False, robot)
    if fingerprint:
        roots: bytes | None = await asyncio.to_thread(_download_authority, target, fingerprint)
    else:
        file = authority or ssl.get_default_verify_paths().cafile
        roots = Path(file).read_bytes() if file else None
    return Hub(target, grpc.ssl_channel_credentials(roots), _is_own_authority(roots), robot)


def _is_own_authority(roots: bytes | None) -> bool:
    """gRPC cannot check a hub's usual certificate against its authority's address limits, so it asks for the pinned one."""
    if not roots or roots.count(b"BEGIN CERTIFICATE") != 1:
        return False
    return OWN_AUTHORITY_NAME in ssl.PEM_cert_to_DER_cert(roots[roots.index(b"-----BEGIN") :].decode().strip())


def _download_authority(target: str, fingerprint: str) -> bytes:
    """The download is not trusted: only the one certificate that has the fingerprint is kept."""
    unverified = ssl.create_default_context()
    unverified.check_hostname = False
    unverified.verify_mode = ssl.CERT_NONE
    try:
        with urllib.request.urlopen(f"https://{target}/authority.crt", timeout=10, context=unverified) as response:
            certificate = ssl.PEM_cert_to_DER_cert(response.read(MAX_CERTIFICATE_BYTES).decode("ascii"))
    except (OSError, ValueError) as error:
        raise LinkLost("hub_unreachable", f"{target} gave no authority.crt: {error}") from None
    if hashlib.sha256(certificate).hexdigest() != fingerprint.replace(":", "").strip().lower():
        raise LinkLost("untrusted", f"The authority of {target} does not have the fingerprint {fingerprint}.")
    return ssl.DER_cert_to_PEM_cert(certificate).encode()
