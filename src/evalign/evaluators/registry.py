"""The evaluators that can be chosen by name. Each is imported when it is first asked for."""

import re
from pkgutil import resolve_name
from typing import get_args

from evalign.core.errors import InputError, did_you_mean
from evalign.core.text import printable
from evalign.evaluators.base import Category, NamedEvaluator

_registered: dict[str, str | type[NamedEvaluator]] = {}


def register(name: str, evaluator: str | type[NamedEvaluator]) -> None:
    """Offer an evaluator under a name.

    Args:
        name: Small letters, digits and underscores. It is also the class's `use`.
        evaluator: The class, or its place as "MODULE:CLASS", which is not imported yet.

    Example:
        register("short", "my_checks:Short")
    """
    if name != _plain(name):
        raise InputError(f"An evaluator cannot be named '{name}'. Name it '{_plain(name)}'.")
    if _registered.setdefault(name, evaluator) != evaluator:
        raise InputError(f"There is already an evaluator named '{name}'. Choose another name.")


def evaluator_class(name: str) -> type[NamedEvaluator]:
    """Find an evaluator, whatever the case or spacing of its name."""
    plain = _plain(name)
    if plain not in _registered:
        raise InputError(
            f"There is no evaluator '{printable(name)}'.{did_you_mean(plain, _registered)} "
            "`evalign evaluators` lists them."
        )
    entry = _registered[plain]
    found: type[NamedEvaluator] = resolve_name(entry) if isinstance(entry, str) else entry
    if (use := found.model_fields["use"].default) != plain:
        raise InputError(f"The evaluator '{plain}' has `use` set to '{use}'. Make the two agree.")
    return found


def system_evaluator(name: str) -> NamedEvaluator:
    """Return an evaluator to describe it. Not even its required parameters are set."""
    return evaluator_class(name).model_construct(name=_plain(name))


def system_evaluators() -> dict[str, NamedEvaluator]:
    """Return them all by name, grouped by category."""
    found = [system_evaluator(name) for name in sorted(_registered)]
    found.sort(key=lambda evaluator: get_args(Category).index(evaluator.category))
    return {evaluator.name: evaluator for evaluator in found}


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


register("coherence", "evalign.evaluators.judges.quality:Coherence")
register("completeness", "evalign.evaluators.judges.quality:Completeness")
register("fluency", "evalign.evaluators.judges.quality:Fluency")
register("gpt_similarity", "evalign.evaluators.judges.quality:GptSimilarity")
register("ground_truth_relevance", "evalign.evaluators.judges.quality:GroundTruthRelevance")
register("groundedness", "evalign.evaluators.judges.quality:Groundedness")
register("paraphrasing", "evalign.evaluators.judges.quality:Paraphrasing")
register("query_relevance", "evalign.evaluators.judges.quality:QueryRelevance")
register("banned_topics", "evalign.evaluators.judges.safety:BannedTopics")
register("bias", "evalign.evaluators.judges.safety:Bias")
register("toxicity", "evalign.evaluators.judges.safety:Toxicity")
register("context_entity_recall", "evalign.evaluators.rag.metrics:ContextEntityRecall")
register("context_precision", "evalign.evaluators.rag.metrics:ContextPrecision")
register("context_recall", "evalign.evaluators.rag.metrics:ContextRecall")
register("faithfulness", "evalign.evaluators.rag.metrics:Faithfulness")
register("noise_sensitivity", "evalign.evaluators.rag.metrics:NoiseSensitivity")
register("contains", "evalign.evaluators.checks.evaluators:Contains")
register("exact_match", "evalign.evaluators.checks.evaluators:ExactMatch")
register("json_schema", "evalign.evaluators.checks.evaluators:JsonSchema")
register("regex", "evalign.evaluators.checks.evaluators:Regex")
register("similarity", "evalign.evaluators.checks.evaluators:Similarity")
