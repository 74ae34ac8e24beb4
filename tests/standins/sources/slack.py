"""A stand-in for Slack's history, written from its reference and the reply types of its SDK."""

from tests.standins.sources.shelf import Shelf


class SlackHistory(Shelf):
    """Each file is a private channel that holds one thread, with the file's text as its reply."""

    kind, setting, has_permissions = "slack", "SLACK_URL", True

    @property
    def settings(self):
        return {"token": self.token}

    def serve(self, request):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return {"ok": False, "error": "token_revoked"}
        file = self.by_id(request.query.get("channel"))
        people = sorted(
            {
                one
                for readers in (*self.groups.values(), *(f.readers for f in list(self.files.values())))
                for one in readers
                if "@" in one
            }
        )
        match request.steps[-1]:
            case "auth.test":
                return {"ok": True, "url": "https://acme.slack.example/"}
            case "conversations.list":
                channels = (
                    {"id": one.id, "name": one.name, "is_private": True, "is_member": True}
                    for one in list(self.files.values())
                )
                return self._list("channels", channels, request)
            case "users.list":
                return self._list(
                    "members",
                    (
                        {"id": one, "real_name": one.partition("@")[0].title(), "profile": {"email": one}}
                        for one in people
                    ),
                    request,
                )
            case "conversations.history" if file:
                noise = [
                    {"ts": "1.000001", "subtype": "channel_join", "text": "Joined"},
                    {"ts": "2.000001", "bot_id": "B", "text": "An answer"},
                ]
                return self._list("messages", [self._first(file), *noise], request)
            case "conversations.replies":
                reply = {"ts": "1790000009.000100", "thread_ts": "1790000000.000100", "user": people[0]}
                return self.content(
                    file, lambda file: self._list("messages", [self._first(file), reply | {"text": file.text}], request)
                )
            case "conversations.members" if file:
                return self._list(
                    "members", sorted({one for name in file.readers for one in self.groups.get(name, [name])}), request
                )
        return {"ok": False, "error": "channel_not_found"}

    def _first(self, file):
        thread = {"ts": "1790000000.000100", "thread_ts": "1790000000.000100", "reply_count": 1}
        return thread | {
            "user": "owner@acme.example",
            "text": "News?",
            "latest_reply": f"17900001{file.version:02}.000100",
        }

    def _list(self, name, things, request):
        found, following = self.paged(things, request.query.get("cursor"))
        return {"ok": True, name: found, "response_metadata": {"next_cursor": following or ""}}
