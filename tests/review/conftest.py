import pytest
from browser import PROGRAM, Browser


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if PROGRAM is None:
        pytest.skip("Chromium is not installed")
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def browser(chromium):
    """The test also fails if the page throws, or asks for anything but a file."""
    yield chromium
    chromium.value("0")
    assert not chromium.seen("Runtime.exceptionThrown")
    assert all(
        sent["request"]["url"].startswith(("file:", "data:")) for sent in chromium.seen("Network.requestWillBeSent")
    )
