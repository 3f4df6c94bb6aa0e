"""The `data` parameter of a playground link: a version as JSON, compressed, in URL-safe base64."""

import json
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode

from pmkit.errors import InputError, check_limit
from pmkit_widgets.scenes import Data

MAX_LINK_LENGTH = 100_000
MAX_LINK_BYTES = 8_000_000  # After decompression.


def encode_link(data: Data) -> str:
    """Return an empty string if `data` does not fit in a link."""
    if len(text := json.dumps(data, separators=(",", ":"))) > MAX_LINK_BYTES:
        return ""
    link = urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")
    return link if len(link) <= MAX_LINK_LENGTH else ""


def decode_link(link: str) -> Data:
    check_limit(len(link), MAX_LINK_LENGTH, "it has too many characters")
    try:
        stream = zlib.decompressobj()
        content = stream.decompress(urlsafe_b64decode(link + "==="), MAX_LINK_BYTES + 1)
        check_limit(len(content), MAX_LINK_BYTES, "it expands to too many bytes")
        if stream.eof and isinstance(data := json.loads(content), dict):
            return data
    except InputError:
        raise
    except ValueError, zlib.error, RecursionError:
        pass
    raise InputError("it is damaged or truncated; check that all of it was copied")
