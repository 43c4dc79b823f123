"""Headless Chromium, from PATH. Tests that use it are marked `services`."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from memhold.local_files import LOOPBACK_HOSTS
from tests.support.servers import TIMEOUT
from tests.support.sign_in import PASSWORD

PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1280, "height": 800}


@contextmanager
def chromium():
    """Playwright runs an event loop in this thread, so end the block before a test of another module begins."""
    # The shell is Chromium without its window, which takes most of the time that a tab needs to open.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Chromium is not on PATH: run .ci/install-services"
    with sync_playwright() as playwright:
        # No name resolves, so nothing beyond this machine is reached.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        yield playwright.chromium.launch(executable_path=program, args=[rules])


@contextmanager
def tab(browser, url, viewport=DESKTOP, left_empty=(), **options):
    """A page with cookies of its own. A script error, a breach of the CSP or a request elsewhere fails the test.

    URLs in `left_empty`, such as the style sheets of another program's pages, get an empty answer and are not fetched.
    """
    context = browser.new_context(base_url=url, viewport=viewport, **options)
    context.set_default_timeout(TIMEOUT * 1000)
    page, problems = context.new_page(), []

    if left_empty:
        context.route(lambda address: address in left_empty, lambda route: route.fulfill(body=""))

    def on_request(request):
        if request.url in left_empty:
            return
        if request.url.startswith("http") and urlsplit(request.url).hostname not in LOOPBACK_HOSTS:
            problems.append(request.url)

    page.on("request", on_request)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    try:
        yield page
    finally:
        context.close()
    assert not problems


def sign_in(page, team, username, password=PASSWORD):
    """On the form in view, if there is one."""
    if not page.locator("form[action='/sign-in']").count():
        page.goto("/sign-in")
    if page.locator("#team").count():
        page.fill("#team", team)
    page.fill("#username", username)
    page.fill("#password", password)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
