import os
import shutil
import threading

import pytest
import uvicorn
from starlette.testclient import TestClient
from web.browsing import PHONE

from sequence_agents.play.menu import Menu
from sequence_agents.web.lobby import Lobby
from sequence_agents.web.server import listen, make_app

PATIENCE_MS = 60_000  # a bot may have to compile, on a busy machine
# The page's clock moves only at a tap, by `pause`: a test takes its time unless it says otherwise.
CLOCK = """window.pause = 2000; window.now = Date.now(); Date.now = () => now;
    addEventListener("pointerdown", () => (now += pause), true);"""


@pytest.fixture
def lobby(tmp_path):
    menu = Menu()
    for name in ("random", "greedy", "heuristic"):
        menu.add_bot(name)
    return Lobby(menu, seed=11, save_folder=tmp_path / "games")


@pytest.fixture
def client(lobby):
    with TestClient(make_app(lobby), base_url="http://127.0.0.1:8150") as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop("the page's tests need Chromium on PATH (on Debian: apt-get install chromium)")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def secret():
    return None


@pytest.fixture
def address(lobby, secret):
    app = make_app(lobby, secret)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, address):
    """Fails the test on a script error, or a request to anywhere but a server on this machine."""
    settings = {"reduced_motion": "reduce", "has_touch": True, "viewport": PHONE}
    with browser.new_context(base_url=address, **settings) as context:
        context.add_init_script(CLOCK)
        context.set_default_timeout(PATIENCE_MS)
        errors, requests = [], []
        context.on("weberror", lambda event: errors.append(event.error.message))
        context.on("request", lambda request: requests.append(request.url))
        yield context.new_page()
    assert errors == []
    assert all(url.startswith(("http://127.0.0.1:", "data:")) for url in requests)
