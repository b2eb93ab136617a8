"""The panel's web server, on a thread of its own. It never makes the daemon wait."""

import asyncio
import json
import logging
import secrets
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from pianobridge.panel.address import HOST, claim_address
from pianobridge.takes.folder import all_takes, summary

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
BACKLOG = 500  # messages; a tab further behind is dropped, and catches up when it reconnects
LISTED_TAKES = 20


class Server:
    def __init__(self) -> None:
        self._socket, self._token = claim_address()
        port = self._socket.getsockname()[1]
        self._hosts = (f"{HOST}:{port}", f"localhost:{port}")
        self.address = f"http://{self._hosts[0]}/{self._token}/"
        self.requests: deque[Any] = deque(maxlen=200)
        self._tabs: dict[asyncio.Queue[str], web.Request] = {}
        self._greeting: str | None = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, name="panel", daemon=True).start()

    def send(self, message: dict[str, Any], greeting: bool = False) -> None:
        """To every tab. The latest greeting also goes to each tab that connects later."""
        text = json.dumps(message)
        self._greeting = text if greeting else self._greeting
        if self._tabs or greeting:
            self._loop.call_soon_threadsafe(self._deliver, text)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _serve(self) -> None:
        logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # a stray request is not news
        app = web.Application(
            middlewares=[web.middleware(lambda request, handler: self._guard(request, handler))]
        )
        routes = {
            "live": self._live,
            "devices": self._devices,
            "takes": self._takes,
            "takes/{name}": self._take,
            "{name:[^/]*}": self._page,
        }
        app.add_routes(web.get(f"/{{token}}/{path}", handler) for path, handler in routes.items())
        runner = web.AppRunner(app, access_log=None)
        self._loop.run_until_complete(runner.setup())
        self._loop.run_until_complete(web.SockSite(runner, self._socket).start())
        self._loop.run_forever()

    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """The token keeps out other users; the host and origin, other web sites."""
        host, token = request.headers.get("Host"), request.match_info.get("token", "")
        if (
            host not in self._hosts
            or request.headers.get("Origin", f"http://{host}") != f"http://{host}"
            or not secrets.compare_digest(token.encode(errors="replace"), self._token.encode())
        ):
            raise web.HTTPForbidden(text="Use the address that pianobridge printed.")
        response = await handler(request)
        if not response.prepared:
            response.headers.update(HEADERS)
        return response

    async def _page(self, request: web.Request) -> web.StreamResponse:
        path = {path.name: path for path in PAGE.iterdir()}.get(
            request.match_info["name"] or "index.html"
        )
        if path is None:
            raise web.HTTPNotFound
        return web.Response(text=path.read_text("utf-8"), content_type=TYPES[path.suffix])

    async def _devices(self, request: web.Request) -> web.StreamResponse:
        """From a process of its own: PortAudio lists devices only once, and may hang."""
        command = (sys.executable, "-P", "-m", "pianobridge", "devices", "--json")
        lister = await asyncio.create_subprocess_exec(
            *command, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.DEVNULL
        )
        try:
            listed, _ = await asyncio.wait_for(lister.communicate(), 10)
        except TimeoutError as error:
            lister.kill()
            raise web.HTTPServiceUnavailable from error
        return web.Response(body=listed, content_type="application/json")

    async def _takes(self, request: web.Request) -> web.StreamResponse:
        def newest() -> list[dict[str, Any]]:
            takes = all_takes()[::-1][:LISTED_TAKES]
            return [
                {"name": t.name, "about": summary(t), "files": [f.name for f in t.files]}
                for t in takes
            ]

        return web.json_response(await asyncio.to_thread(newest))

    async def _take(self, request: web.Request) -> web.StreamResponse:
        files = {
            path.name: path for take in all_takes() for path in take.files if not path.is_symlink()
        }
        if (path := files.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.FileResponse(path, headers={"Content-Disposition": "attachment"})

    async def _live(self, request: web.Request) -> web.StreamResponse:
        tab, queue = (
            web.WebSocketResponse(max_msg_size=4096, compress=False),
            asyncio.Queue[str](BACKLOG),
        )
        await tab.prepare(request)

        async def forward() -> None:
            with suppress(ConnectionError):
                while True:
                    await tab.send_str(await queue.get())

        self._tabs[queue], forwarding = request, asyncio.create_task(forward())
        if self._greeting:
            queue.put_nowait(self._greeting)
        try:
            async for message in tab:
                if message.type == WSMsgType.TEXT:
                    with suppress(ValueError, RecursionError):
                        self.requests.append(json.loads(message.data))
        finally:
            del self._tabs[queue]
            forwarding.cancel()
        return tab

    def _deliver(self, text: str) -> None:
        for queue, request in self._tabs.items():
            if not queue.full():
                queue.put_nowait(text)
            elif request.transport:
                request.transport.abort()
