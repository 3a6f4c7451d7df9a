"""A chat server's address, and the credentials that may be sent to it."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
EXAMPLES = "http://localhost:11434/v1 or https://api.openai.com/v1"
OPENAI = re.compile(r"https://([a-z]+\.)?api\.openai\.com(:443)?(/.*)?", re.IGNORECASE)


class Address(NamedTuple):
    """The address itself, the "name:password" that stood in it, and Azure's `api-version`."""

    url: str
    login: str
    api_version: str


def read_address(url: str) -> Address:
    """Its errors never repeat the address, which may hold a password or a key."""
    if not url:
        raise ValueError(
            f"Name the chat server that may see your texts, such as {EXAMPLES}, in "
            f"{URL_VARIABLE} or with base_url=."
        )
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    # Any other query may hold a key, and the HTTP library logs it.
    query = valid and re.fullmatch(r"(?:api-version=([\w.-]+))?", parts.query)
    if not query or parts.fragment or "@" in parts.path:
        raise ValueError(
            f'A chat server\'s address must look like {EXAMPLES}, with nothing after a "?" but '
            "Azure's api-version. Give a key with api_key=."
        )
    login, _, host = parts.netloc.rpartition("@")
    if login and ":" not in login:
        login += ":"
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return Address(f"{parts.scheme}://{host}{path}", unquote(login), query[1] or "")


def gets_the_environment(url: str) -> bool:
    """Whether `OPENAI_API_KEY` and its sister variables are meant for this address.

    The whole address must match, because a gateway may reach several providers under one host.
    """
    try:
        return bool(OPENAI.fullmatch(url)) or url == read_address(os.environ[URL_VARIABLE]).url
    except (KeyError, ValueError):
        return False
