"""Composio's v3.1 API, as far as the product uses it. Lists come two items to a page."""

from urllib.parse import urlencode

from tests.standins.server import StandIn

KEY = "composio-test-key"
TOKEN = "oauth-token-of-a-user"
TOOLS = {
    "GMAIL_GET_PROFILE": ("Get the profile of the user.", []),
    "GMAIL_LIST_LABELS": ("List labels.", []),
    "GMAIL_FETCH_EMAILS": ("Fetch the messages that match a query.", []),
    "GMAIL_DELETE_MESSAGE": ("Delete a message.", ["message_id"]),
    "GMAIL_SEND_EMAIL": ("Send an email.", ["recipient_email", "body"]),
    "GITHUB_CREATE_AN_ISSUE": ("Create an issue.", ["owner", "repo", "title"]),
    "GITHUB_SEARCH_ISSUES_AND_PULL_REQUESTS": ("Search issues and pull requests.", ["q"]),
    "GITHUB_LIST_ORGANIZATIONS_FOR_THE_AUTHENTICATED_USER": ("List the user's organisations.", []),
}


class Composio(StandIn):
    def __init__(self):
        self.accounts, self.configs, self.executed = [], [], []
        self.revoked, self.refusals = [], {}  # accounts' ids, and the status with which deleting one is refused
        self.reply = {"successful": True, "data": {"messages": [{"subject": "The kiln arrives on Friday"}]}}

    def connect(self, user, toolkit="gmail"):
        account = {"id": f"ca_{len(self.accounts)}", "user_id": user, "toolkit": {"slug": toolkit}, "status": "ACTIVE"}
        self.accounts.append(account | {"state": {"val": {"access_token": TOKEN}}})
        return account["id"]

    def respond(self, handler, method, path, query, body):
        if path == "/grant":  # the page on which a person lets Composio in
            next(one for one in self.accounts if one["id"] == query["id"])["status"] = "ACTIVE"
            return handler.send(f'<link rel="icon" href="data:,"><a href="{query["back"]}">Allow</a>', kind="text/html")
        if handler.headers["x-api-key"] != KEY:
            return handler.send({"error": f"Unknown key {handler.headers['x-api-key']}"}, 401)

        def page(items):
            at = int(query.get("cursor", 0))
            handler.send({"items": items[at : at + 2], "next_cursor": str(at + 2) if items[at + 2 :] else None})

        match method, path.removeprefix("/api/v3.1/").split("/"):
            case "GET", ["connected_accounts"]:
                page([one for one in self.accounts if one["user_id"] == query["user_ids"]])
            case "DELETE", ["connected_accounts", id] if id in self.refusals:
                handler.send({"error": "Refused"}, self.refusals[id])
            case "DELETE", ["connected_accounts", id]:
                self.revoked += [id] if query.get("revoke_on_delete") == "true" else []
                self.accounts = [one for one in self.accounts if one["id"] != id]
                handler.send({"success": True})
            case "GET", ["auth_configs"]:
                page([one for one in self.configs if one["id"] == query["toolkit_slug"]])
            case "POST", ["auth_configs"]:
                self.configs.append({"id": body["toolkit"]["slug"]})
                handler.send({"auth_config": self.configs[-1]})
            case "POST", ["connected_accounts", "link"]:
                id = self.connect(body["user_id"], body["auth_config_id"])
                self.accounts[-1]["status"] = "INITIATED"
                grant = f"{self.url}/grant?{urlencode({'id': id, 'back': body['callback_url']})}"
                handler.send({"connected_account_id": id, "redirect_url": grant})
            case "GET", ["tools"]:
                page([_tool(slug) for slug in TOOLS if slug.lower().startswith(query["toolkit_slug"])])
            case "GET", ["tools", slug] if slug in TOOLS:
                handler.send(_tool(slug))
            case "POST", ["tools", "execute", slug]:
                self.executed.append({"slug": slug, **body})
                if self.reply == "hang":
                    self.released.wait(60)
                handler.send(*(({}, self.reply) if isinstance(self.reply, int) else (self.reply,)))
            case _:
                handler.send({"error": "Not found"}, 404)
        return None


def _tool(slug):
    description, required = TOOLS[slug]
    toolkit = {"slug": slug.partition("_")[0].lower()}
    parameters = {"type": "object", "required": required}
    return {"slug": slug, "description": description, "toolkit": toolkit, "version": "20260902_00"} | {
        "input_parameters": parameters
    }
