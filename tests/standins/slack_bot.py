"""A stand-in for the Slack that a bot meets: the Web API, signed requests and Socket Mode.

It is written from Slack's reference, and refuses what Slack's limits would.
"""

import itertools
import json
import threading
import time
from urllib.parse import urlencode

from slack_sdk.signature import SignatureVerifier
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.standins.sources.shelf import Reply, Server

TEAM, BOT = "T1", "UBOT"
BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-for-tests", "xapp-for-tests", "signing-secret-for-tests"
_PAGE = 2


def words(message):
    return "\n".join(block["text"]["text"] for block in message["blocks"] if block["type"] == "section")


def buttons(message):
    return {one["text"]["text"]: one for block in message["blocks"] for one in block.get("elements", ())}


def signed(payload, secret=SIGNING_SECRET, age=0):
    """The body and the headers of the request that Slack would make."""
    is_a_form = payload["type"] == "block_actions"
    body = urlencode({"payload": json.dumps(payload)}) if is_a_form else json.dumps(payload)
    moment = str(int(time.time()) - age)
    return body, {
        "Content-Type": "application/x-www-form-urlencoded" if is_a_form else "application/json",
        "X-Slack-Request-Timestamp": moment,
        "X-Slack-Signature": SignatureVerifier(secret).generate_signature(timestamp=moment, body=body),
    }


class Slack(Server):
    most_messages = None  # after which it asks for a pause

    def __enter__(self):
        self.users = {BOT: {"id": BOT, "team_id": TEAM, "is_bot": True, "profile": {}}}
        self.channels, self.messages, self.errors = {}, [], {}  # errors: by method, a name or an HTTP status
        self.sockets, self.acknowledged, self._clock = [], [], itertools.count(1)
        self._websockets = serve(self._hold, "127.0.0.1", 0)
        threading.Thread(target=self._websockets.serve_forever, daemon=True).start()
        return super().__enter__()

    def __exit__(self, *exception):
        self._websockets.shutdown()
        super().__exit__(*exception)

    def user(self, email, **traits):
        id = f"U{len(self.users)}"
        self.users[id] = {"id": id, "team_id": TEAM, "real_name": email.partition("@")[0].title()}
        self.users[id] |= {"profile": {"email": email}, **traits}
        return id

    def channel(self, *members, **traits):
        id = f"C{len(self.channels)}"
        self.channels[id] = {"id": id, "members": [BOT, *members], **traits}
        return id

    def seen_by(self, user):
        """Their direct messages, and all that they can see in any channel."""
        places = {f"D{user}", *self.channels}
        return [one for one in self.messages if one["channel"] in places and one.get("user", user) == user]

    # What Slack sends

    def message(self, user, text, channel=None, thread=None, **more):
        event = {"type": "app_mention" if f"<@{BOT}>" in text and channel else "message", "user": user, "text": text}
        event |= {"channel": channel or f"D{user}", "channel_type": "channel" if channel else "im", "ts": self._ts()}
        event |= ({"thread_ts": thread} if thread else {}) | more
        return {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{self._ts()}", "event": event}

    def press(self, user, message, label):
        container = {"type": "message", "channel_id": message["channel"], "message_ts": message["ts"]}
        action = buttons(message)[label] | {"action_ts": self._ts()}
        return {"type": "block_actions", "user": {"id": user}, "container": container, "actions": [action]}

    def push(self, payload):
        """By Socket Mode. Returns the envelope's id."""
        kind = "interactive" if payload["type"] == "block_actions" else "events_api"
        self.sockets[-1].send(json.dumps({"type": kind, "envelope_id": (id := self._ts()), "payload": payload}))
        return id

    def _hold(self, socket):
        socket.send(json.dumps({"type": "hello"}))
        self.sockets.append(socket)
        try:
            for reply in socket:
                self.acknowledged.append(json.loads(reply)["envelope_id"])
        except ConnectionClosed:
            pass
        self.sockets.remove(socket)

    # The Web API

    def serve(self, request):
        method = request.steps[-1]
        given = request.query | (request.json if "json" in request.headers.get("Content-Type", "") else request.form)
        if (
            request.headers["Authorization"]
            != f"Bearer {APP_TOKEN if method == 'apps.connections.open' else BOT_TOKEN}"
        ):
            return {"ok": False, "error": "invalid_auth"}
        is_full = method == "chat.postMessage" and len(self.messages) == self.most_messages
        if isinstance(error := 429 if is_full else self.errors.get(method), int):
            return Reply({"ok": False, "error": "ratelimited"}, error, {"Retry-After": "30"})
        found = None if error else self._call(method, given)
        return {"ok": False, "error": error or "not_found"} if found is None else {"ok": True, **found}

    def _call(self, method, given):
        match method:
            case "auth.test":
                return {"team_id": TEAM, "team": "Acme", "user_id": BOT}
            case "apps.connections.open":
                return {"url": f"ws://127.0.0.1:{self._websockets.socket.getsockname()[1]}/link?ticket=1"}
            case "users.info" if given["user"] in self.users:
                return {"user": self.users[given["user"]]}
            case "users.lookupByEmail":
                found = (user for user in self.users.values() if user["profile"].get("email") == given["email"])
                return next(({"user": user} for user in found), None)
            case "users.list":
                return self._page([user for user in self.users.values() if user["team_id"] == TEAM], given)
            case "conversations.info":
                return {"channel": self.channels[given["channel"]] | {"members": None}}
            case "conversations.members":
                return self._page(self.channels[given["channel"]]["members"], given)
            case "chat.postMessage" | "chat.postEphemeral":
                assert ("user" in given) == (method == "chat.postEphemeral")
                channel = f"D{given['channel']}" if given["channel"] in self.users else given["channel"]
                self.messages.append(self._checked(given) | {"channel": channel, "ts": self._ts()})
                return {"ts": self.messages[-1]["ts"], "channel": channel}
            case "chat.update":
                [message] = (
                    one for one in self.messages if (one["channel"], one["ts"]) == (given["channel"], given["ts"])
                )
                message |= self._checked(given)
                return {}
        return None

    def _checked(self, message):
        sections = [block["text"]["text"] for block in message["blocks"] if block["type"] == "section"]
        assert len(message["blocks"]) <= 50 and all(0 < len(text) <= 3000 for text in sections) and message["text"]
        return message

    def _page(self, items, given):
        end = int(given.get("cursor", 0)) + _PAGE
        return {
            "members": items[end - _PAGE : end],
            "response_metadata": {"next_cursor": str(end) if items[end:] else ""},
        }

    def _ts(self):
        return f"1790000000.{next(self._clock):06}"
