"""A hub or agent process as a test sees it."""

import signal
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from pennant_cli.sandbox.daemon import HUB, Daemon
from pennant_cli.sandbox.process import Process


class DaemonHandle:
    """Whatever a test does to the process is undone when that test ends."""

    def __init__(self, plane, program):
        self.daemon = Daemon(plane, program)
        self.process = self.daemon.process
        self.disturbed = False
        self.has_extra_flags = False

    def start(self, *flags, wait=True):
        """Extra flags hold until the process next stops. Waits for `/readyz`."""
        assert not self.process.running, f"{self.process} is running; use restart()"
        self.disturbed, self.has_extra_flags = True, bool(flags)
        self.daemon.start(*flags)
        if wait:
            self.daemon.wait_until_ready(timeout=30)

    def stop(self):
        self.disturbed = True
        self.process.stop()

    def kill(self):
        self.disturbed = True
        self.process.kill()

    def restart(self, *flags, wait=True):
        self.stop()
        self.start(*flags, wait=wait)

    def pause(self):
        self.disturbed = True
        self.process.signal(signal.SIGSTOP)

    def resume(self):
        self.process.signal(signal.SIGCONT)

    def logs(self):
        return self.process.log.read_text(errors="replace")

    def metrics(self):
        """The text of `/metrics`."""
        text = self.daemon.get("metrics", "/metrics")
        assert text is not None, f"{self.process} serves no metrics"
        return text

    def metric(self, name, **labels):
        """The sum of the samples with this name and these labels."""
        samples = (s for family in text_string_to_metric_families(self.metrics()) for s in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def memory_mib(self):
        return memory_mib(self.process)


class Standby(DaemonHandle):
    """A second hub on the same control plane. Give it its flags with `daemon.define`."""

    def __init__(self, plane):
        super().__init__(plane, HUB)
        folder = plane.folder / "standby"
        folder.mkdir(exist_ok=True)
        self.process = self.daemon.process = Process(folder, HUB)
        self.daemon._ports_file = folder / "ports"


def memory_mib(process, *, peak=False):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) / 1024
