import signal
import subprocess
import sys

import psutil
import pytest

from infra.supervisor import Service, Supervisor

SLEEPER = [sys.executable, "-c", "import time; time.sleep(60)"]


@pytest.fixture(autouse=True)
def ctrl_c_interrupts():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("call", ["__init__", "poll", "wait"])
@pytest.mark.parametrize("is_ready", [False, True])
def test_ctrl_c_never_lands_inside_a_call_on_a_child_and_still_stops_it(tmp_path, monkeypatch, call, is_ready):
    real, finished = getattr(subprocess.Popen, call), []

    def interrupted(process, *arguments, **options):
        signal.raise_signal(signal.SIGINT)
        result = real(process, *arguments, **options)
        finished.append(process.pid)
        return result

    monkeypatch.setattr(subprocess.Popen, call, interrupted)
    with pytest.raises(KeyboardInterrupt), Supervisor(tmp_path) as supervisor:
        supervisor.start(Service("sleeper", SLEEPER, iter([is_ready, True]).__next__))
        supervisor.tend()

    assert finished and not psutil.pid_exists(finished[0])
    assert not (tmp_path / "processes.json").exists()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
