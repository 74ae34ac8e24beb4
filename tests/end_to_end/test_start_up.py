"""What the command says when it cannot start."""

import socket

import pytest

from scripts.stack import Stack

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("setting", "value", "remedy"),
    [
        ("DATABASE_URL", "postgres://user@/name?host={}", "COMPANYMIND_DATABASE_URL"),
        ("BROKER_URL", "unix://{}/none.sock", "COMPANYMIND_BROKER_URL"),
        ("LOG_LEVEL", "loud", "LOUD"),
    ],
)
def test_a_wrong_setting_is_explained(tmp_path, setting, value, remedy):
    stack = Stack(tmp_path, **{setting: value.format(tmp_path)})
    with pytest.raises(RuntimeError, match=f"^Error: .*{remedy}"):
        stack.start()


def test_a_port_in_use_is_explained_for_both_ways_of_starting(tmp_path):
    stack = Stack(tmp_path)
    with socket.create_server(("127.0.0.1", stack.port)), pytest.raises(RuntimeError, match=r"--port.*PORT="):
        stack.start()
