"""An organisation with its Slack app, for tests whose jobs run in this process."""

from django.test import Client

from tests.people import settle
from tests.standins.slack_bot import BOT, BOT_TOKEN, SIGNING_SECRET, signed


class Workspace:
    def __init__(self, standin, owner):
        self.slack, self.tenant, self._ids = standin, owner.scope.tenant, {}
        owner.ok("PUT", "organization/slack", {"bot_token": BOT_TOKEN, "signing_secret": SIGNING_SECRET})

    def id(self, person):
        """Their Slack user, who joins the workspace when first named."""
        if isinstance(person, str):
            return person
        if person.key not in self._ids:
            self._ids[person.key] = self.slack.user(person.member.email)
        return self._ids[person.key]

    def channel(self, *people, **traits):
        return self.slack.channel(*map(self.id, people), **traits)

    def send(self, payload, **signing):
        body, headers = signed(payload, **signing)
        path = f"/slack/{self.tenant}/{'actions' if payload['type'] == 'block_actions' else 'events'}"
        return Client().post(path, body, headers.pop("Content-Type"), headers=headers)

    def replies_to(self, payload):
        before = len(self.slack.messages)
        assert self.send(payload).status_code == 200
        settle()
        return self.slack.messages[before:]

    def ask(self, person, question, channel=None, thread=None):
        """The first reply. In a channel, it mentions the bot."""
        text = f"<@{BOT}> {question}" if channel else question
        return self.replies_to(self.slack.message(self.id(person), text, channel, thread))[0]

    def press(self, person, message, label):
        return self.replies_to(self.slack.press(self.id(person), message, label))

    def direct(self, person):
        return [one for one in self.slack.messages if one["channel"] == f"D{self.id(person)}"]
