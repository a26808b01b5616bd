import pytest


@pytest.fixture(scope="package")
def fleet(start_fleet):
    """These tests fill members up and count on their room, so no other test's pods may run there."""
    fleet = start_fleet(hub_flags=["--cluster-status-update-frequency=500ms"])
    yield fleet
    fleet.sandbox.kill()
