"""Logs a lasting failure once, and its end."""

import logging

log = logging.getLogger("pennant_agent.membership")


class Complaint:
    def __init__(self, activity: str) -> None:
        self.failures = 0
        self.message = ""
        self._activity = activity

    def make(self, cause: object) -> None:
        self.failures += 1
        if (message := f"cannot {self._activity}: {cause}") != self.message:
            self.message = message
            log.warning("%s", message)

    def settle(self) -> None:
        if self.failures:
            log.info("can %s again", self._activity)
        self.failures, self.message = 0, ""
