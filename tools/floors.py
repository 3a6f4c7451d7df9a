"""Print the lowest version of each dependency that setup.cfg allows, as constraints for pip."""

import configparser
import re
from pathlib import Path

EXTRAS = ("chat", "excel", "parquet", "pretrained", "word2vec")


def floors() -> list[str]:
    """A floor such as 2.2 stands for its series, whose last release mends the first's faults."""
    config = configparser.ConfigParser()
    config.read(Path(__file__).parents[1] / "setup.cfg")
    lists = [
        config["options"]["install_requires"],
        *(config["options.extras_require"][x] for x in EXTRAS),
    ]
    found = re.findall(r"^([\w-]+)>=([\d.]+)", "\n".join(lists), re.MULTILINE)
    return [f"{name}=={version}.*" for name, version in found]


if __name__ == "__main__":
    print(*floors(), sep="\n")
