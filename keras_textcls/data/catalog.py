"""The data sets and word vectors that load by name."""

from pathlib import Path

from keras_textcls.data.delimited import count_records
from keras_textcls.data.downloads import Archive, fetch
from keras_textcls.data.messages import quoted
from keras_textcls.data.zhang import CLASSES_FILE

_SAMPLE = Path(__file__).with_name("sample.csv")

# Training and test rows, of the sets of Zhang, Zhao and LeCun (2015).
_ZHANG_ROWS = {
    "ag_news": (120_000, 7_600),
    "sogou_news": (450_000, 60_000),
    "dbpedia": (560_000, 70_000),
    "yelp_review_polarity": (560_000, 38_000),
    "yelp_review_full": (650_000, 50_000),
    "yahoo_answers": (1_400_000, 60_000),
    "amazon_review_polarity": (3_600_000, 400_000),
    "amazon_review_full": (3_000_000, 650_000),
}
_MR_FILES = ("rt-polarity.neg", "rt-polarity.pos")
_GLOVE = "https://downloads.cs.stanford.edu/nlp/data"

# From datasets/*/dataset_infos.json in github.com/huggingface/datasets, at commit 040102f.
_ZHANG_SHA256 = {
    "sogou_news": "6b77fc935561d339b82aa552d7e31ea59eff492a494920579b3ce70604efb5c2",
    "dbpedia": "42db5221ddedddb673a4cabcc5f3a7d869714c878bcfe4ba94b29d14aa38e417",
    "yelp_review_full": "56006b0a17a370f1e366504b1f2c3e3754e4a3dda17d3e718a885c552869a559",
    "yahoo_answers": "2d4277855faf8b35259009425fa8f7fe1888b5644b47165508942d000f4c96ae",
    "amazon_review_polarity": "d2a3ee7a214497a5d1b8eaed7c8d7ba2737de00ada3b0ec46243983efa100361",
}
_ZHANG_URL = "https://s3.amazonaws.com/fast-ai-nlp/{}_csv.tgz"

# The MD5 sums of Yelp and MR are from fibber/downloadable_resources.py in DAI-Lab/fibber.
_ZHANG_SUMS = {name: f"sha256:{checksum}" for name, checksum in _ZHANG_SHA256.items()}
_ZHANG_SUMS["yelp_review_polarity"] = "md5:0f09b3af1a79c136ef9ca5f29df9ed9a"

ARCHIVES = {
    name: Archive(_ZHANG_URL.format(name), _ZHANG_SUMS.get(name), f"{name}_csv")
    for name in _ZHANG_ROWS
} | {
    "mr": Archive(
        "https://www.cs.cornell.edu/people/pabo/movie-review-data/rt-polaritydata.tar.gz",
        "md5:50c1c2c047b4225e148e97aa7708c34e",
        "rt-polaritydata",
    ),
    "glove.6B": Archive(
        "https://huggingface.co/stanfordnlp/glove/resolve/"
        "1db2080b2d94def6e5b0386a523102f9d8849e9d/glove.6B.zip",
        "sha256:6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
        mirror=Archive(f"{_GLOVE}/glove.6B.zip", "md5:056ea991adb4740ac6bf1b6d9b50408b"),
    ),
    "glove.840B": Archive(f"{_GLOVE}/glove.840B.300d.zip", "md5:2ffafcc9f9ae46fc8c95f32372976137"),
}

DATASET_NAMES = ("sample", "mr", *_ZHANG_ROWS)
VECTOR_NAMES = ("glove", *(f"glove.6B.{size}d" for size in (50, 100, 200, 300)), "glove.840B.300d")


def fetch_dataset(name: str, split: str | None, default_split: str | None) -> tuple[Path, str, str]:
    """The path, format and encoding of a named set. `default_split` applies if it has splits."""
    if name not in _ZHANG_ROWS:
        if split:
            raise ValueError(f'{name} has no parts such as {quoted(split)}; give just "{name}".')
        if name == "sample":
            return _SAMPLE, "csv", "utf-8"
        return (
            fetch(ARCHIVES[name], name, dict.fromkeys(_MR_FILES, Path.is_file)),
            "lines",
            "cp1252",
        )
    split = split or default_split or "train"
    rows = dict(zip(("train", "test"), _ZHANG_ROWS[name], strict=True))
    if split not in rows:
        raise ValueError(f"{name} has no part {quoted(split)}; give {name}:train or {name}:test.")
    file = f"{split}.csv"
    checks = {file: lambda path: path.is_file() and count_records(path) == rows[split]}
    return fetch(ARCHIVES[name], name, checks, CLASSES_FILE) / file, "zhang", "utf-8"


def fetch_vectors(name: str) -> Path:
    """The text file of the GloVe vectors `name`, downloaded if it is not in the cache."""
    if name not in VECTOR_NAMES:
        raise ValueError(
            f"There are no vectors named {quoted(name)}; give a file, or one of "
            f"{', '.join(VECTOR_NAMES)}."
        )
    name = "glove.6B.300d" if name == "glove" else name
    archive = ARCHIVES[name.rpartition(".")[0]]
    return fetch(archive, "glove", {f"{name}.txt": Path.is_file}) / f"{name}.txt"
