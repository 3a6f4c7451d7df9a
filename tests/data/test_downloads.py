import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from keras_textcls.data import catalog, fetch_vectors, open_inbox
from keras_textcls.data.downloads import Archive

NEWS = {
    "ag_news_csv/train.csv": b'"1","Vote","Held today"\n"2","Won","Late goal"\n',
    "ag_news_csv/test.csv": b'"2","Lost","No goal"\n',
    "ag_news_csv/classes.txt": b"World\nSports\n",
}


def tgz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture
def publish(monkeypatch):
    """Replace the whole catalogue with archives on a loopback server."""
    served, folders = {}, {name: archive.folder for name, archive in catalog.ARCHIVES.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = served.pop(self.path, None)  # Once only: a second download fails.
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            self.wfile.write(content or b"")

    def publish(name, file, content, md5=None):
        served[f"/{file}"] = content
        url, folder = f"http://127.0.0.1:{server.server_port}/{file}", folders.get(name, "")
        catalog.ARCHIVES[name] = Archive(url, md5 and f"md5:{md5}", folder)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(catalog, "ARCHIVES", {})
    monkeypatch.setitem(catalog._ZHANG_ROWS, "ag_news", (2, 1))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield publish
        server.shutdown()


def test_a_set_is_downloaded_once(publish, read, capsys):
    publish("ag_news", "news.tgz", tgz(NEWS))
    assert read("ag_news") == [("Vote Held today", "World"), ("Won Late goal", "Sports")]
    assert read("ag_news:test") == read("ag_news", split="test") == [("Lost No goal", "Sports")]
    output = capsys.readouterr()
    assert not output.out and "100%" in output.err


def test_mr(publish, read):
    content = tgz(
        {
            "rt-polaritydata/rt-polarity.neg": b"so\x85 dull\n",
            "rt-polaritydata/rt-polarity.pos": b"fine\nwarm\n",
        }
    )
    publish("mr", "mr.tar.gz", content, hashlib.md5(content).hexdigest())
    assert read("mr") == [("so… dull", "neg"), ("fine", "pos"), ("warm", "pos")]
    assert [row.text for row in open_inbox("mr")] == ["so… dull", "fine", "warm"]


def test_without_a_download_the_error_says_what_to_put_where(publish, read, refusal, own_cache):
    publish("ag_news", "news.tgz", None)
    message = refusal("ag_news")
    assert catalog.ARCHIVES["ag_news"].url in message and str(own_cache / "news.tgz") in message
    (own_cache / "news.tgz").write_bytes(tgz(NEWS))
    assert len(read("ag_news")) == 2


def test_a_wrong_checksum_keeps_nothing(publish, refusal, own_cache):
    publish("ag_news", "news.tgz", tgz(NEWS), "0" * 32)
    assert "checksum md5:000" in refusal("ag_news")
    assert not any(own_cache.iterdir())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tgz({"ag_news_csv/train.csv": b'"1","Only","one"\n'}), "not the published file"),
        (tgz({"other.csv": b""}), "train.csv is missing"),
        (tgz(NEWS)[:60], "cannot be unpacked"),
        (b"<html>Sign in</html>", "cannot be unpacked"),
    ],
    ids=["rows", "member", "cut", "page"],
)
def test_a_wrong_archive(publish, refusal, own_cache, content, cause):
    publish("ag_news", "news.tgz", content)
    assert cause in refusal("ag_news")
    assert not (own_cache / "ag_news" / "train.csv").exists()


def test_paths_in_an_archive_are_not_followed(publish, read, own_cache):
    publish("ag_news", "news.tgz", tgz({**NEWS, "../outside": b"x"}))
    read("ag_news")
    assert not list(own_cache.rglob("outside"))


def test_a_link_in_an_archive_is_not_followed(publish, refusal, tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        link, file = (tarfile.TarInfo("ag_news_csv/train.csv") for _ in range(2))
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "outside")
        archive.addfile(link)
        archive.addfile(file, io.BytesIO())
    publish("ag_news", "news.tgz", packed.getvalue())
    assert "holds a link" in refusal("ag_news") and not (tmp_path / "outside").exists()


def test_vectors(publish):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("glove.6B.50d.txt", "the 50")
        archive.writestr("glove.6B.300d.txt", "the 300")
    publish("glove.6B", "glove.6B.zip", packed.getvalue())
    assert fetch_vectors("glove").read_text() == "the 300"
    assert fetch_vectors("glove.6B.50d").read_text() == "the 50"
    with pytest.raises(ValueError, match=r"glove\.840B\.300d"):
        fetch_vectors("glove.7B")


def test_a_mirror_stands_in_and_its_copy_is_kept(publish):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for size in (50, 300):
            archive.writestr(f"glove.6B.{size}d.txt", f"the {size}")
    publish("mirror", "b/glove.zip", packed.getvalue(), hashlib.md5(packed.getvalue()).hexdigest())
    publish("first", "a/glove.zip", None)
    first, mirror = (catalog.ARCHIVES[name] for name in ("first", "mirror"))
    catalog.ARCHIVES["glove.6B"] = Archive(first.url, "sha256:" + "0" * 64, mirror=mirror)
    assert [fetch_vectors(x).read_text() for x in ("glove", "glove.6B.50d")] == [
        "the 300",
        "the 50",
    ]
