"""The page in a real browser, with the keyboard alone unless a test is about the mouse."""

import errno
import os
import shutil
import socket
import threading

import pytest

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("flask")
expect = playwright.expect
pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium or Chrome")
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Serves a `Labelling`, and opens its page. It fails on any script error or outside request."""
    from keras_textcls.labelling.server import page_server

    context, faults, servers = browser.new_context(), [], []

    def open_page(work):
        work.wait()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server, address = page_server(work, listener)
        threading.Thread(target=server.serve_forever).start()
        servers.append(server)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda x: x.url.startswith(address) or faults.append(x.url))
        page.goto(address)
        page.wait_for_selector("#options li")
        page.server = server
        return page

    yield open_page
    context.close()
    for server in servers:
        server.shutdown()
    assert faults == []


def shown(page):
    return page.inner_text("#text")


def answer(page, *keys):
    """Presses the keys, and waits until the next text has come. Returns the text it answered."""
    text = shown(page)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#text:visible", has_text=text)).to_have_count(0)
    return text


def test_one_key_decides(start, visit, town, saved):
    page = visit(start())
    likeliest, second = page.locator("#options .name").all_inner_texts()[:2]
    texts = [answer(page, "2")]
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#text")).to_have_text(texts[0])
    assert len(saved()) == 0 and likeliest != second
    texts = [answer(page, *keys) for keys in (["0"], ["ArrowRight"], ["Enter"], [*"oo", "Enter"])]
    assert list(saved().text) == texts
    assert list(saved().label) == ["none of these", "", town.label(texts[2]), "tool"]
    expect(page.locator("#saved")).to_contain_text("3 answers and 1 skipped")


def test_a_held_key_answers_once(start, visit, saved):
    page = visit(start())
    text = shown(page)
    page.keyboard.down("1")
    expect(page.locator("#text")).not_to_have_text(text)
    page.keyboard.down("1")  # The browser marks this one as a repeat.
    page.keyboard.up("1")
    answer(page, "0")
    assert list(saved().label)[1:] == ["none of these"]


def test_a_class_among_a_hundred_and_a_new_one(start, visit, saved):
    work = start(classes={f"topic_{n}": f"about thing{n}" for n in range(100)})
    page = visit(work)
    answer(page, *"topic 7", "Enter")
    answer(page, *"thing42", "Enter")
    for key in [*"Nuts", "Enter"]:
        page.keyboard.press(key)
    assert "Nuts" not in work.classes  # It takes a second Enter, since it may be a typing mistake.
    answer(page, "Enter")
    assert list(saved().label) == ["topic_7", "topic_42", "Nuts"]


def test_ratings_have_their_own_keys(start, visit, saved):
    page = visit(start(classes=["4", "0", "2"]))
    for key in "204":
        answer(page, key)
    assert list(saved().label) == ["2", "0", "4"]


def test_search_and_correct(start, visit, saved):
    page = visit(start())
    page.keyboard.type("/tool3")
    expect(page.locator("#search mark").first).to_have_text("tool3")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_contain_text("tool3")
    text = answer(page, *"fruit", "Enter")
    expect(page.locator("#search")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press(",")
    expect(page.locator("#answers .tag")).to_have_text("fruit")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#aside")).to_contain_text("Correcting")
    answer(page, *"tool", "Enter")
    assert saved().values.tolist() == [[text, "tool", "chosen"]]


def test_rename_and_merge_with_the_mouse(start, visit, saved):
    work = start()
    page = visit(work)
    page.click("#options li:has-text('fruit')")
    expect(page.locator("#last .tag")).to_have_text("fruit")
    for old, new, button in (("fruit", "food", "Save"), ("food", "sport", "Merge")):
        page.click(f"#classes button:has-text('{old}')")
        page.keyboard.type(new)
        page.click(f"#class button:has-text('{button}')")
        expect(page.locator("#class")).to_be_hidden()
        assert list(saved().label) == [new]
    expect(page.locator("#options li")).to_have_count(2)


def test_several_labels(start, visit, saved):
    page = visit(start(multi_label=True))
    for name in page.locator("#options [aria-checked=true] .name").all_inner_texts():
        page.click(f"#options li:has-text('{name}')")
    answer(page, *"tool", "Enter", *"fruit", "Enter", "Enter")
    answer(page, "0")
    assert (
        saved().label[0] in ('["tool", "fruit"]', '["fruit", "tool"]') and saved().label[1] == "[]"
    )


def test_markup_stays_text_and_a_narrow_window_holds_it(start, visit):
    texts = [f"{MARKUP} {'x' * 400} {n}" for n in range(3)]
    page = visit(start(texts, classes={MARKUP: MARKUP, "שלום": "包裹"}))
    page.set_viewport_size({"width": 340, "height": 640})
    assert answer(page, *"img", "Enter") in texts
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 340
    page.keyboard.type(",<img")
    expect(page.locator("#answers mark")).to_have_text("<img")
    assert page.locator("body img, body script").count() == 1 and "Labelling" in page.title()


def test_the_estimate_and_the_end(start, visit, town):
    work = start(town.texts(64))
    page = visit(work)
    expect(page.locator("#figure")).to_have_text("Not known yet")
    town.answer(work, 63)
    expect(page.locator("#basis")).to_contain_text(f"On {work.estimate.rows} random texts")
    expect(page.locator("#figure strong")).to_have_text(f"{work.estimate.accuracy:.0%}")
    expect(page.locator("#history circle")).to_have_count(5)
    expect(page.locator("#text")).to_have_text(work.next()[0])
    answer(page, "1")
    expect(page.locator("#empty")).to_contain_text("whole inbox")


def test_a_reload_and_a_second_tab(start, visit, saved):
    page = visit(start())
    first, text = answer(page, "1"), shown(page)
    page.reload()
    other = page.context.new_page()
    other.goto(page.url)
    for tab in (page, other):
        expect(tab.locator("#text")).to_have_text(text)
    answer(other, "1")
    expect(page.locator("#text")).to_have_text(shown(other))
    assert list(saved().text) == [first, text]


def test_it_says_when_an_answer_was_not_saved(start, visit, saved, monkeypatch):
    page = visit(start())
    text = shown(page)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        page.keyboard.press("1")
        expect(page.locator("#problem")).to_contain_text("not saved. Cannot write")
    assert answer(page, "1") == text
    expect(page.locator("#problem")).to_be_hidden()
    page.server.shutdown()
    expect(page.locator("#problem")).to_contain_text("server does not answer")
    page.keyboard.press("1")
    expect(page.locator("#problem")).to_contain_text("not saved. The server does not answer")
    assert list(saved().text) == [text]


def test_training_shows_its_progress_and_its_file(start, visit, town, tmp_path, monkeypatch):
    work, go_on = start(), threading.Event()
    town.answer(work, 100)
    (tmp_path / "labels.keras").write_text("an earlier model")
    train, quick = work.train, {"epochs": 1, "augmented": 0, "depth": 1, "attention": False}
    monkeypatch.setattr(work, "train", lambda **given: go_on.wait() and train(**quick, **given))
    page = visit(work)
    page.click("#train")
    expect(page.locator("#training progress")).to_be_visible()
    go_on.set()
    expect(page.locator("#training h2")).not_to_have_text("Training the model", timeout=600_000)
    expect(page.locator("#outcome")).to_contain_text(
        f"keras-textcls export {tmp_path}/labels-2.keras"
    )
    expect(page.locator("#outcome")).to_contain_text("of 33 held-out texts")
    assert (tmp_path / "labels-2.keras").exists()
    assert (tmp_path / "labels.keras").read_text() == "an earlier model"
