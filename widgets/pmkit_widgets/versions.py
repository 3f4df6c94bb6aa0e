"""One state of a workbench, and its serialization as data that runs no code."""

import gzip
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

from pmkit import sources
from pmkit.errors import InputError, check_limit
from pmkit.formats.stored_pipeline import dump_pipeline, hash_text, load_pipeline
from pmkit.model.pipeline import Pipeline
from pmkit.trace.trace import Trace
from pmkit_widgets.scenes import Data

MAX_UPLOAD_BYTES = 7_000_000  # In base64, that is just under the 10 MiB of one message to Jupyter.

_DAMAGE_ERRORS = KeyError, TypeError, ValueError, OSError, EOFError, RecursionError, zlib.error


@dataclass(frozen=True)
class Upload:
    """A source as it was pasted or uploaded, and the number of the pipeline selected in it."""

    content: bytes
    number: int | None

    @cached_property
    def encoded(self) -> str:
        return b64encode(gzip.compress(self.content, 6, mtime=0)).decode()


class Origin(NamedTuple):
    """What was opened, before any edit."""

    trace: Trace
    title: str
    upload: Upload | None = None


class Version(NamedTuple):
    origin: Origin
    pipeline: Pipeline

    @property
    def is_edited(self) -> bool:
        return self.pipeline != self.origin.trace.pipeline

    def compute_trace(self) -> Trace:
        """An unedited log is shown as logged, not as a simulation of its inferred pipeline."""
        return self.pipeline.run() if self.is_edited else self.origin.trace


def hash_version(version: Version) -> str:
    """A digest that is the same in every process."""
    trace = version.origin.trace
    text = dump_pipeline(version.pipeline) + (f"log of {len(trace)}" if trace.from_log else "")
    return hash_text(text)


def serialize_version(version: Version, base: Version | None) -> Data:
    """`base` is the cell's own version, which `deserialize_version` will have too."""
    origin = version.origin
    data: Data = {"title": origin.title, "opened": not base or origin is not base.origin}
    if data["opened"] and origin.upload:
        data["upload"] = {"gzip": origin.upload.encoded, "pipeline": origin.upload.number}
    if "upload" not in data or version.is_edited:
        data["pipeline"] = dump_pipeline(version.pipeline)
    return data


def deserialize_version(data: Data, base: Version, max_bytes: int = MAX_UPLOAD_BYTES) -> Version:
    """Raise InputError if `data` is damaged, or names a Python body that `base` lacks."""
    try:
        title, origin = str(data["title"]), base.origin
        pipeline = load_pipeline(data["pipeline"], base.pipeline) if "pipeline" in data else None
        if stored := data.get("upload"):
            with gzip.open(BytesIO(b64decode(stored["gzip"]))) as stream:
                upload = Upload(stream.read(max_bytes + 1), stored["pipeline"])
            check_limit(len(upload.content), max_bytes, "its source has too many bytes")
            trace = sources.run(sources.read_bytes(upload.content, title, upload.number))
            origin = Origin(trace, title, upload)
        elif pipeline is None:
            raise KeyError("pipeline")
        elif data["opened"]:
            origin = Origin(pipeline.run(), title)
    except InputError:
        raise
    except _DAMAGE_ERRORS as error:
        raise InputError(f"the stored data is damaged ({error!r})") from None
    return Version(origin, origin.trace.pipeline if pipeline is None else pipeline)
