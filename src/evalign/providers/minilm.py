"""Embeddings on this machine: all-MiniLM-L6-v2 on onnxruntime."""

import asyncio
import json
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalign.core.errors import RunStoppedError
from evalign.core.text import shorten

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
WINDOW_TOKENS = 254
"""With its two marks, the longest input that the model is meant for."""
BATCH_TOKENS = 1024
_START, _END = 101, 102

_loading = threading.Lock()


class LocalEncoder:
    identity = f"{REPOSITORY} fp32 windows of {WINDOW_TOKENS}"
    batch_size = 64

    def __init__(self) -> None:
        self._turn = asyncio.Lock()  # One batch already uses every core.
        self._failure: RunStoppedError | None = None

    async def encode(self, texts: list[str]) -> NDArray[np.float32]:
        async with self._turn:
            if self._failure:
                raise self._failure
            try:
                return await asyncio.to_thread(_encode, texts)
            except RunStoppedError as failure:
                self._failure = failure
                raise


def _encode(texts: list[str]) -> NDArray[np.float32]:
    """Average over all of a text's tokens, window by window, so that none of it is ignored."""
    with _loading:
        tokenizer, session = _load()
    windows: list[tuple[int, list[int]]] = []
    for row, text in enumerate(texts):
        encodable = text.encode(errors="replace").decode()
        ids = list(tokenizer.encode(encodable, add_special_tokens=False).ids)
        parts = max(1, -(-len(ids) // WINDOW_TOKENS))
        for part in range(parts):
            start, end = len(ids) * part // parts, len(ids) * (part + 1) // parts
            windows.append((row, [_START, *ids[start:end], _END]))
    windows.sort(key=lambda window: len(window[1]))  # Like lengths together need little padding.
    sums = np.zeros((len(texts), 384), np.float32)
    while windows:
        width = len(windows[-1][1])
        size = max(1, BATCH_TOKENS // width)
        batch, windows[-size:] = windows[-size:], []
        padded = np.array([ids + [0] * (width - len(ids)) for _, ids in batch], np.int64)
        mask = (np.arange(width) < [[len(ids)] for _, ids in batch]).astype(np.int64)
        inputs = {"input_ids": padded, "attention_mask": mask, "token_type_ids": padded * 0}
        states = session.run(None, inputs)[0]
        np.add.at(sums, [row for row, _ in batch], (states * mask[:, :, None]).sum(axis=1))
    return sums


@cache
def _load() -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    # The file asks for a cut at 128 tokens; the methods that undo that differ between versions.
    definition = json.loads(Path(_fetch("tokenizer.json")).read_bytes())
    definition.update(truncation=None, padding=None)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(
        _fetch("onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
    )
    tokenizer = Tokenizer.from_str(json.dumps(definition))
    # From tokenizers 1.0 only a compiled one encodes; transformers still holds it below that.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, session


def _fetch(filename: str) -> str:
    """Use the copy on disk without asking the network; download only what is missing."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(REPOSITORY, filename), str):
        return path
    try:
        return str(hf_hub_download(REPOSITORY, filename))
    except Exception as error:  # The hub's client raises those of several libraries.
        raise RunStoppedError(
            "model_download",
            f"The embedding model {REPOSITORY} (90 MB) could not be downloaded from Hugging Face. "
            "Connect once, copy it into HF_HOME, or name a hosted model in "
            f"EVALIGN_EMBEDDING_MODEL. ({shorten(str(error), 200)})",
        ) from None
