"""The input of every reader: a named stream of bytes, with its beginning buffered."""

__lazy_modules__ = ["gzip", "zlib"]

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, BinaryIO

from pmkit.errors import MAX_FILE_BYTES, MAX_LOG_BYTES, InputError, make_limit_error
from pmkit.files import decode_text, normalize_text

type Progress = Callable[[int], None]
"""Receives the number of bytes read so far, before decompression."""

CHUNK_BYTES = 2**19
GZIP_MAGIC = b"\x1f\x8b"


@dataclass
class Document:
    stream: BinaryIO
    name: str
    pipeline_number: int | None = None  # Which of several pipelines to read, counted from 1.
    progress: Progress | None = None
    check_prefix: str | None = None  # Comma-separated. It selects RUN lines of a FileCheck test.

    def __post_init__(self) -> None:
        stream: Any = self.stream
        self._source = (
            stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)
        )
        self.is_compressed = self._source.peek(2).startswith(GZIP_MAGIC)
        self._content = gzip.open(self._source) if self.is_compressed else self._source  # noqa: SIM115

    def _read_bytes(self, size: int) -> bytes:
        try:
            return self._content.read(size)
        except EOFError:
            raise InputError("this gzip file is truncated", location=self.name) from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"this gzip file is damaged: {error}", location=self.name) from None

    @cached_property
    def head(self) -> bytes:
        return self._read_bytes(MAX_FILE_BYTES + 1)

    @cached_property
    def preview(self) -> str:
        """`head` as text, with invalid bytes replaced, for recognizing the kind of source."""
        return normalize_text(self.head.decode(json.detect_encoding(self.head), "replace"))

    def read_text(self) -> str:
        """Return the whole text, of at most MAX_FILE_BYTES."""
        if len(self.head) > MAX_FILE_BYTES:
            raise make_limit_error(f"{self.name} has too many bytes", MAX_FILE_BYTES)
        return decode_text(self.head, self.name)

    def read_bytes(self) -> bytes:
        """Return the whole decompressed content, of at most MAX_LOG_BYTES."""
        chunks, byte_count = [self.head], len(self.head)
        while chunk := self._read_bytes(CHUNK_BYTES):
            if (byte_count := byte_count + len(chunk)) > MAX_LOG_BYTES:
                raise make_limit_error(f"{self.name} has too many bytes", MAX_LOG_BYTES)
            chunks.append(chunk)
        return b"".join(chunks)

    def iter_chunks(self) -> Iterator[str]:
        """Stream at most MAX_LOG_BYTES. Invalid bytes are replaced: a log may mix in any output."""
        head, byte_count = self.head, 0
        vars(self).pop("preview", None)  # It can be as large as `head`.
        decoder = codecs.getincrementaldecoder(json.detect_encoding(head))("replace")
        line_decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        buffered = (head[start : start + CHUNK_BYTES] for start in range(0, len(head), CHUNK_BYTES))
        for chunk in chain(buffered, iter(lambda: self._read_bytes(CHUNK_BYTES), b"")):
            if (byte_count := byte_count + len(chunk)) > MAX_LOG_BYTES:
                raise make_limit_error(f"{self.name} has too many bytes", MAX_LOG_BYTES)
            yield normalize_text(line_decoder.decode(chunk))
            if self.progress:
                has_offset = self.is_compressed and self._source.seekable()
                self.progress(self._source.tell() if has_offset else byte_count)
        yield line_decoder.decode(b"", final=True)

    def require_single_pipeline(self) -> None:
        if self.check_prefix:
            raise InputError("--check-prefix needs a FileCheck test of a log", location=self.name)
        if self.pipeline_number not in (None, 1):
            message = f"there is no pipeline {self.pipeline_number}: only a log can contain several"
            raise InputError(message, location=self.name)
