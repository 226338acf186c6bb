"""The console's HTTP interface, on a real `camop run`."""

import json
from http.client import HTTPConnection
from types import SimpleNamespace
from unittest.mock import MagicMock
from urllib.parse import urlsplit

import pytest
from pictures import HOPPER

from camop.service.remote.auth import Auth
from camop.service.remote.server import console
from tools.rigs.box import standing, until

NAMES = ["<script>alert(1)</script>", "../x", "=1+1", "Žofie 李", "a\"b'; DROP TABLE people; --"]


class Client:
    def __init__(self, box):
        self.box, link = box, urlsplit(box.link)
        self.port, self.key = link.port, link.query.removeprefix("key=")

    def ask(self, method, path, body=None, key=True, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": f"Bearer {self.key if key is True else key}"} if key else {}
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        answer = connection.getresponse()
        return SimpleNamespace(status=answer.status, headers=answer.headers, read=answer.read)

    def upload(self, name, content, filename="photo.jpg"):
        parts = [("name=name", name.encode()), (f'name=file; filename="{filename}"', content)]
        body = b"".join(
            f"--edge\r\nContent-Disposition: form-data; {about}\r\n\r\n".encode() + it + b"\r\n"
            for about, it in parts
        )
        return self.ask(
            "POST", "/api/people", body + b"--edge--\r\n", Content_Type="multipart/form-data; boundary=edge"
        )


@pytest.fixture
def client(bench):
    bench.studio.play(standing(0))
    box = bench.run()
    box.reaches("following")
    return Client(box)


def test_every_route_refuses_a_request_without_the_secret_or_from_another_site(client, home):
    table = console(MagicMock(), Auth(home)).router.routes()
    routes = {(route.method, route.resource.canonical.replace("{name}", "x")) for route in table}
    routes |= {
        ("GET", path)
        for path in ("/page/console.js", "/nowhere", "/login/", "/login/../api/state", "//login")
    }
    assert len(routes) > 35
    for method, path in routes - {(method, "/login") for method in ("GET", "HEAD", "POST")}:
        assert [client.ask(method, path, key=key).status for key in (None, "wrong")] == [401, 401], path
        assert client.ask(method, path, Origin="http://127.0.0.1:1").status == 403, path
    assert client.ask("GET", "/api/picture.jpg", Sec_Fetch_Site="same-site").status == 403
    assert client.ask("GET", "/login", key=None).status == 200
    assert client.ask("GET", "/api/picture.jpg").read().startswith(b"\xff\xd8")


def test_guessing_is_cut_short_but_whoever_is_logged_in_stays_so(client):
    cookie = client.ask("GET", f"/?key={client.key}", key=None).headers["Set-Cookie"]
    assert ("HttpOnly" in cookie, "SameSite=Strict" in cookie, client.key in cookie) == (True, True, False)
    assert [client.ask("GET", "/", key=f"guess{n}").status for n in range(12)] == [401] * 10 + [429] * 2
    assert client.ask("GET", "/").status == 429
    assert client.ask("GET", "/api/state", key=None, Cookie=cookie.partition(";")[0]).status == 200
    assert client.box.state()["status"] == "following"  # nor are the box's own commands locked out


def test_a_reset_ends_the_old_secret_and_its_streams(client, camop, home):
    shown = camop("link")
    assert shown.out.strip().endswith(f".local:{client.port}/?key={client.key}")
    assert "█" in shown.err
    assert (home / "secret").stat().st_mode & 0o077 == 0
    stream = client.ask("GET", "/programme.ts")
    assert stream.read(188)[0] == 0x47
    new = camop("link", "--reset", "--json").lines[0]["link"].rpartition("=")[2]
    stream.read()  # it ends
    assert [client.ask("GET", "/api/state", key=key).status for key in (client.key, new)] == [401, 200]


def test_names_stay_text(client, home, camop):
    for name in NAMES:
        assert json.load(client.upload(name, HOPPER.read_bytes(), "../../escape.jpg"))["name"] == name
        assert client.ask("POST", "/api/presets", {"name": name}).status == 200
    state = until(lambda: (state := client.box.state())["people"][len(NAMES) :] and state)
    assert state["people"][1:] == list(state["settings"]["presets"]) == NAMES
    assert [line["name"] for line in camop("people", "--json").lines][1:] == NAMES
    for name in NAMES:
        assert [
            client.ask("DELETE", f"/api/{what}", {"name": name}).status for what in ("people", "presets")
        ] == [200] * 2
    assert client.ask("DELETE", "/api/recordings", {"name": "../gallery"}).status == 404
    assert client.ask("GET", "/api/recordings/..%2Fsecret").status == 404
    assert not [path for path in home.parent.rglob("*") if path.name in ("x", "escape.jpg")]


def test_bad_calls_are_refused_with_the_reason(client, home):
    before = (home / "settings.toml").read_text()
    refusals = [
        (client.ask("POST", "/api/drive", {"pan": 9}), 400, "`pan`"),
        (client.ask("POST", "/api/drive", '{"pan": NaN}'), 400, "`pan`"),
        (client.ask("POST", "/api/go", "{"), 400, "JSON"),
        (client.ask("POST", "/api/recall", {"name": "moon"}), 409, "no preset"),
        (client.ask("POST", "/api/pick", {"track": 999}), 409, "no longer in view"),
        (client.ask("PATCH", "/api/settings", {"camera": "/etc/passwd"}), 409, "cannot be changed from here"),
        (
            client.ask("PATCH", "/api/settings", {"limits": {"left": 5, "right": 0}}),
            409,
            "left must be below",
        ),
        (client.ask("PATCH", "/api/settings", {"limits": {"left": None}}), 409, "null"),
        (client.ask("POST", "/api/shutdown"), 409, "installed service"),
        (client.upload("Ada", b"not a picture", "notes.jpg"), 409, '"notes.jpg: not a picture'),
        (client.upload("", HOPPER.read_bytes()), 409, "name"),
        (
            client.ask(
                "POST",
                "/api/people",
                b"",
                Content_Type="multipart/form-data; boundary=x",
                Content_Length="999999999",
            ),
            413,
            "200 MB",
        ),
        (client.ask("POST", "/api/presets", {"name": "x" * 99999}), 413, ""),
    ]
    for answer, status, words in refusals:
        assert (answer.status, words in (text := answer.read().decode())) == (status, True), text
    assert (home / "settings.toml").read_text() == before
    assert not list(home.glob(".*"))
