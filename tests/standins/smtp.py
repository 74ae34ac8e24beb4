"""A real SMTP server on loopback, which keeps what it is sent."""

from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self, refused):
        self.messages, self._refused = [], refused

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self._refused:
            return self._refused[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def mail_server(port, refused=None, **options):
    """`refused` gives the server's reply to some recipients. The options are aiosmtpd's."""
    server = Controller(Mailbox(refused or {}), hostname="127.0.0.1", port=port, server_hostname="localhost", **options)
    server.start()
    try:
        yield server.handler.messages
    finally:
        server.stop()
