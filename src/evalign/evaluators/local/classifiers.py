"""The pretrained models, each fetched once and loaded once."""

import math
import threading
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from evalign.core.errors import RunStoppedError, install_advice
from evalign.core.text import shorten
from evalign.evaluators.local.workers import in_background, stop_if_cancelled
from evalign.providers.hub import model_files

if TYPE_CHECKING:
    from evalign.evaluators.local.network import Network

_COMMON_FILES = ("config.json", "tokenizer_config.json", "model.safetensors")
# transformers changes process-wide settings while it loads a model.
_loading = threading.Lock()


class Classifier:
    def __init__(self, name: str, vocabulary_file: str) -> None:
        self.name = name
        self._files = (vocabulary_file, *_COMMON_FILES)
        self._starting = threading.Lock()
        self._fetching: Future[Path] | None = None
        self._network: Network | None = None
        # Evaluators on one row, and versions of one answer, ask many of the same questions.
        self.logits = lru_cache(maxsize=4096)(self._logits)

    def folder(self) -> Future[Path]:
        """Where its files are. Callers share one download; a later run retries a failed one."""
        with self._starting:
            if self._fetching is None or (self._fetching.done() and self._fetching.exception()):
                self._fetching = in_background(self._fetch)
            return self._fetching

    def _fetch(self) -> Path:
        return model_files(self.name, self._files)[0].parent

    def _logits(self, text: str, pair: str | None = None) -> dict[str, float]:
        stop_if_cancelled()
        return (self._network or self._load()).logits(text, pair)

    def _load(self) -> "Network":
        folder = self.folder().result()
        with _loading:
            if self._network is None:
                try:
                    from evalign.evaluators.local.network import Network

                    self._network = Network(folder)
                except Exception as error:
                    raise RunStoppedError(
                        "model_load",
                        f"The local model {self.name} could not be loaded "
                        f"({shorten(str(error), 200)}). Delete {folder.parent.parent} to download "
                        f"it again, or mend the install. {install_advice('local')}",
                    ) from None
            return self._network


ENTAILMENT = Classifier("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "tokenizer.json")
TOXICITY = Classifier("unitary/toxic-bert", "vocab.txt")


def entailment(premise: str, hypothesis: str) -> float:
    """The log-odds that the hypothesis follows from the premise."""
    logits = ENTAILMENT.logits(premise, hypothesis)
    against = math.exp(logits["neutral"]) + math.exp(logits["contradiction"])
    return logits["entailment"] - math.log(against)
