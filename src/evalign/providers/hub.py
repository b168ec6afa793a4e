"""Files of pretrained models, from Hugging Face."""

from collections.abc import Sequence
from pathlib import Path

from evalign.core.errors import RunStoppedError
from evalign.core.text import shorten


def model_files(repository: str, names: Sequence[str], advice: str = "") -> list[Path]:
    """Ask the hub only if a file is missing, so that a downloaded model needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = [try_to_load_from_cache(repository, name) for name in names]
    if not all(isinstance(path, str) for path in paths):
        try:
            paths = [hf_hub_download(repository, name) for name in names]
        except Exception as error:  # The hub's client raises those of several libraries.
            raise RunStoppedError(
                "model_download",
                f"The local model {repository} could not be downloaded from Hugging Face. "
                f"Connect once, or copy it into HF_HOME.{advice} ({shorten(str(error), 200)})",
            ) from None
    return [Path(str(path)) for path in paths]
