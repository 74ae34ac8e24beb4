"""What every source in a test has: some files, their readers, and faults that can be switched on."""

import itertools
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

TOKEN = "source-test-credential"
STAFF = "staff"  # a group that each test's people are in, unless the test says otherwise


@dataclass
class File:
    id: str
    name: str
    text: str
    readers: set = field(default_factory=lambda: {STAFF})  # addresses and groups
    version: int = 1


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    def __post_init__(self):
        parts = urlsplit(self.target)
        self.path, self.query = unquote(parts.path), dict(parse_qsl(parts.query))
        self.steps = self.path.strip("/").split("/")

    @property
    def json(self):
        return json.loads(self.body or b"{}")

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server:
    """Subclasses define `serve(request)`, which returns a Reply or its body."""

    def __enter__(self):
        server, self.faults = self, []

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                try:
                    reply = server.respond(Request(self.command, self.path, self.headers, body))
                except Exception as fault:
                    server.faults.append(repr(fault))
                    reply = Reply("", 500)
                reply = reply if isinstance(reply, Reply) else Reply(reply)
                is_json = isinstance(reply.body, dict | list)
                content = json.dumps(reply.body) if is_json else reply.body
                content = content.encode() if isinstance(content, str) else content
                kind = {"Content-Type": "application/json" if is_json else "text/html; charset=utf-8"}
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    for name, value in (kind | reply.headers | {"Content-Length": len(content)}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_OPTIONS = answer

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a worker that was killed
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        assert self.faults == []

    def respond(self, request):
        return self.serve(request)


class Shelf(Server):
    """It hands its lists out two at a time, so that paging is always tried."""

    kind = ""
    setting = ""  # the server's setting that points at it
    has_permissions = False
    page_size = 2

    def __init__(self):
        self.files, self.fetched, self.broken, self.requests = {}, [], set(), 0
        self.groups = {STAFF: {"owner@acme.example", "teammate@acme.example"}}
        self.fault = None  # a reply to give to every request, or a function that may give one
        self.token = TOKEN
        self._ids = itertools.count(1001)

    def put(self, name, text, **more):
        if file := self.files.get(name):
            file.text, file.version = text, file.version + 1
        else:
            self.files[name] = File(str(next(self._ids)), name, text, **more)

    def rename(self, name, to):
        file = self.files[to] = self.files.pop(name)
        file.name = to

    def delete(self, name):
        del self.files[name]

    def publish(self):
        """For those that keep their files elsewhere."""

    def respond(self, request):
        self.requests += 1
        fault = self.fault(request) if callable(self.fault) else self.fault
        return fault or self.serve(request)

    def by_id(self, id):
        return next((file for file in list(self.files.values()) if file.id == id), None)

    def content(self, file, body):
        if file is None or file.name in self.broken:
            return Reply("", 404 if file is None else 500)
        self.fetched.append(file.name)
        return body(file)

    def paged(self, things, cursor):
        """One page, and the cursor of the next."""
        start, things = int(cursor or 0), list(things)
        end = start + self.page_size
        return things[start:end], str(end) if things[end:] else None
