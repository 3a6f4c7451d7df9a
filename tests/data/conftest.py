import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    cache = tmp_path / ".cache"
    monkeypatch.setenv("KERAS_TEXTCLS_HOME", str(cache))
    return cache


@pytest.fixture
def save(tmp_path):
    """Write text or bytes under a temporary folder, and return the path."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def read():
    """Read a source into (text, label) pairs."""
    from keras_textcls.data import open_examples

    return lambda source, **options: [row[:2] for row in open_examples(source, **options)]


@pytest.fixture
def refusal(read):
    """The one-line message with which a source is refused."""

    def refusal(source, **options):
        with pytest.raises((ValueError, OSError)) as caught:
            read(source, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
