"""Runs `pennant dashboard` and Chromium for a test or a benchmark."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

# The browser has no business with any other host.
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def dashboard(kubeconfig, *options):
    """Yields the process, with its address as `url`."""
    command = [Path(sys.executable).with_name("pennant"), "dashboard", "--kubeconfig", kubeconfig, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url, process.stderr.read()
            yield process
        finally:
            process.kill()


def interrupt(process):
    """Ctrl-C. Gives the exit code and all of standard error."""
    process.send_signal(signal.SIGINT)
    return process.wait(10), process.stderr.read()


@contextmanager
def chromium():
    from selenium import webdriver

    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser and driver, "chromium and chromedriver are not on PATH; run .ci/install-extras"
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in (*_FLAGS, "--window-size=1280,900", *(["--no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield Page(session)


class Page:
    def __init__(self, session):
        self.session = session

    def texts(self, selector):
        """Read in one step, since the page may redraw at any time."""
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText)"
        return self.session.execute_script(script, selector)

    def text(self, selector):
        return "\n".join(self.texts(f"{selector}:not([hidden])"))

    def press(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.session).send_keys(*keys).perform()

    def resize(self, width, height):
        """A window cannot be as narrow as a phone, so this sets the page's size alone."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.session.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def click(self, selector):
        self.session.find_element("css selector", selector).click()

    def fill(self, selector, text):
        from selenium.webdriver import Keys

        field = self.session.find_element("css selector", selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(text or Keys.BACKSPACE)

    def value(self, selector):
        return self.session.find_element("css selector", selector).get_property("value")

    def unreadable(self, selector):
        """The texts that are cut short, or that stick out of the page's sides."""
        script = """return [...document.querySelectorAll(arguments[0])].filter((node) => {
            const { left, right } = node.getBoundingClientRect();
            const cut = node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1;
            return cut || left < 0 || right > document.documentElement.clientWidth;
        }).map((node) => node.innerText)"""
        return self.session.execute_script(script, selector)

    @property
    def focus(self):
        return self.session.execute_script("return document.activeElement.ariaLabel")

    def errors(self):
        return [entry["message"] for entry in self.session.get_log("browser")]
