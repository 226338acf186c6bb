"""The console's secret, and the link that carries it."""

import hashlib
import secrets
import socket
from pathlib import Path

from camop.core.storage import write_whole

FILE = "secret"
SHORTEST = 16


def secret_of(home: Path, reset: bool = False) -> str:
    """It is made on first use. A file that is too short to be safe is replaced."""
    path = home / FILE
    secret = path.read_text("ascii", "ignore").strip() if path.exists() and not reset else ""
    if len(secret) < SHORTEST:
        write_whole(path, (secret := secrets.token_hex(16)).encode() + b"\n")
    return secret


def cookie_for(secret: str) -> tuple[str, str]:
    """Its name and value. Cookies go to every port of a host, so it is not the secret itself."""
    token = hashlib.sha256(f"cookie {secret}".encode()).hexdigest()
    return f"camop-{hashlib.sha256(token.encode()).hexdigest()[:8]}", token


def link_to(host: str, port: int, secret: str | None) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/" + (f"?key={secret}" if secret else "")


def mdns_name() -> str:
    return f"{socket.gethostname().partition('.')[0]}.local"
