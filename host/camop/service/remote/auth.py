"""Every request passes here first. Only the login page is open."""

import hmac
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web

from camop.service.remote.secret import cookie_for, secret_of

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
PAGES = Path(__file__).parent / "page"
GUESSES, GUESS_KEPT, MOST_GUESSERS = (
    10,
    60.0,
    1000,
)  # different wrong keys from one address in so many seconds
YEAR = 365 * 86400
ADMITTED = web.RequestKey("admitted", str)  # the secret under which a request was let in
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:;"
    " style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Auth:
    def __init__(self, home: Path) -> None:
        self._home, self._guesses = home, dict[str, dict[int, float]]()
        self._secret = secret_of(home)

    def install(self, app: web.Application) -> None:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            return await self._refusal(request) or await handler(request)

        app.middlewares.append(guard)
        app.on_response_prepare.append(self._stamp)
        app.add_routes([web.get("/login", self._login_page), web.post("/login", self._log_in)])

    def refresh(self) -> None:
        """`camop link --reset` changes the file."""
        with suppress(OSError):
            self._secret = secret_of(self._home)

    def still_admits(self, request: web.Request) -> bool:
        """For streams, which outlast a reset."""
        return bool(request[ADMITTED] == self._secret)

    async def _refusal(self, request: web.Request) -> web.StreamResponse | None:
        self.refresh()
        if request.path != "/login":
            key = request.query.get("key") or request.headers.get("Authorization", "").removeprefix("Bearer ")
            name, token = cookie_for(self._secret)
            if not _same(request.cookies.get(name, ""), token) and (refusal := self._try(request, key)):
                return refusal
            request[ADMITTED] = self._secret
        origin = request.headers.get("Origin")
        foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        # A link from elsewhere may open the page, which does nothing by itself.
        opening = request.method == "GET" and request.path in ("/", "/login")
        if (origin is not None and urlsplit(origin).netloc != request.host) or (foreign and not opening):
            return web.json_response({"error": "Requests from other sites are refused."}, status=403)
        return None

    def _try(self, request: web.Request, key: str) -> web.StreamResponse | None:
        now, address = time.monotonic(), request.remote or ""
        wrong = {guess: at for guess, at in self._guesses.pop(address, {}).items() if now - at < GUESS_KEPT}
        barred, right = len(wrong) >= GUESSES, _same(key, self._secret)
        if key and not (barred or right):
            wrong[hash(key)] = now
        if wrong:
            self._guesses[address] = wrong
        if len(self._guesses) > MOST_GUESSERS:
            del self._guesses[next(iter(self._guesses))]
        if key and barred:
            error = {"error": "Too many wrong keys. Wait a minute."}
            return web.json_response(error, status=429, headers={"Retry-After": f"{GUESS_KEPT:.0f}"})
        if right:
            return None
        if "text/html" in request.headers.get("Accept", ""):
            return _login_form(401, wrong=bool(key))
        error = {"error": "The key is missing or wrong. `camop link` prints it."}
        return web.json_response(error, status=401, headers={"WWW-Authenticate": "Bearer"})

    async def _login_page(self, request: web.Request) -> web.StreamResponse:
        return _login_form(200, wrong=False)

    async def _log_in(self, request: web.Request) -> web.StreamResponse:
        typed = str((await request.post()).get("key", "")).strip()
        if refusal := self._try(request, typed.rpartition("key=")[2]):  # the whole link will do
            return refusal
        request[ADMITTED] = self._secret
        return web.Response(status=303, headers={"Location": "/"})

    async def _stamp(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)
        if ADMITTED in request and request.path in ("/", "/login"):
            cookie = "{}={}; Path=/; HttpOnly; SameSite=Strict".format(*cookie_for(self._secret))
            response.headers.add("Set-Cookie", f"{cookie}; Max-Age={YEAR}")


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def _login_form(status: int, wrong: bool) -> web.Response:
    page = (PAGES / "login.html").read_text()
    return web.Response(
        text=page.replace(" hidden>", ">") if wrong else page, status=status, content_type="text/html"
    )
