import os
import shutil
import threading

import pytest
import uvicorn
from starlette.testclient import TestClient

from sequence_agents.play.menu import Menu
from sequence_agents.web.lobby import Lobby
from sequence_agents.web.server import listen, make_app

PATIENCE_MS = 60_000  # a bot may have to compile, on a busy machine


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
def address(lobby):
    server = uvicorn.Server(uvicorn.Config(make_app(lobby), log_level="warning", ws="none"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, address):
    """Fails the test on a script error, or a request to anywhere but a server on this machine."""
    with browser.new_context(reduced_motion="reduce", base_url=address, has_touch=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        errors, requests = [], []
        context.on("weberror", lambda event: errors.append(event.error.message))
        context.on("request", lambda request: requests.append(request.url))
        yield context.new_page()
    assert errors == []
    assert all(url.startswith(("http://127.0.0.1:", "data:")) for url in requests)
