"""A help desk for a bicycle shop: it searches the articles, then quotes the best sentence.

One factory builds every version, each from its own folder in versions/.
"""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import evalign

HERE = Path(__file__).parent
ENDINGS = re.compile(r"(?<=\w{3})(ing|ed|es|e|s)$")
STOP_WORDS = re.compile(
    r"a|an|and|are|at|be|can|do|does|for|from|how|i|if|in|is|it|me|my|of|on|or|the|to|we|what|"
    r"when|where|which|will|with|you|your"
)


def make_agent(folder: Path) -> Callable[[str], str]:
    settings = tomllib.loads((folder / "settings.toml").read_text(encoding="utf-8"))
    articles = tomllib.loads((HERE / "articles.toml").read_text(encoding="utf-8"))

    def terms(text: str) -> list[str]:
        words = [w for w in re.findall(r"\w+", text.lower()) if not STOP_WORDS.fullmatch(w)]
        words = [settings["synonyms"].get(word, word) for word in words]
        return [ENDINGS.sub("", word) for word in words] if settings["stem"] else words

    index = {
        name: Counter(terms(" ".join(article[field] for field in settings["fields"])))
        for name, article in articles.items()
    }
    articles_with = Counter(term for counts in index.values() for term in counts)

    def relevance(question: str, counts: Counter[str]) -> float:
        """Rare words count most, and each repeat of a word counts less than the one before."""
        return sum(
            math.log(1 + len(index) / (1 + articles_with[term])) * counts[term] / (counts[term] + 1)
            for term in terms(question)
        )

    @evalign.step
    def search(question: str) -> list[dict[str, Any]]:
        scores = {name: round(relevance(question, counts), 3) for name, counts in index.items()}
        best = sorted(scores, key=lambda name: -scores[name])[:2]
        return [{"article": name, "score": scores[name]} for name in best if scores[name] > 0]

    @evalign.step
    def quote(question: str, article: str) -> str:
        sentences: list[str] = re.split(r"(?<=\.)\s+", articles[article]["text"].strip())
        best = max(sentences, key=lambda text: relevance(question, Counter(terms(text))))
        return " ".join(best.split()[: settings["max_words"]])

    def help_desk(question: str) -> str:
        hits = search(question)
        return quote(question, hits[0]["article"]) if hits else "Sorry, I found nothing on that."

    return help_desk


v1 = make_agent(HERE / "versions" / "v1")
v2 = make_agent(HERE / "versions" / "v2")
v3 = make_agent(HERE / "versions" / "v3")
