"""A mixture of experts: a router picks them, they work at once, and their notes are merged."""

import asyncio

import evalign

NOTES = {
    "physics": {"boil": "Water boils when its vapour pressure reaches that of the air."},
    "chemistry": {"salt": "Dissolved salt raises the boiling point."},
    "biology": {"yeast": "Yeast dies above about 55 degrees."},
}


@evalign.step
def route(question: str) -> list[str]:
    return [field for field, notes in NOTES.items() if any(word in question for word in notes)]


def recall(field: str, question: str) -> str:
    return " ".join(note for word, note in NOTES[field].items() if word in question)


@evalign.step
async def physics(question: str) -> str:
    await asyncio.sleep(0.05)  # the slow one, so it finishes last although it starts first
    return recall("physics", question)


@evalign.step
async def chemistry(question: str) -> str:
    return recall("chemistry", question)


@evalign.step
async def biology(question: str) -> str:
    return recall("biology", question)


@evalign.step
def merge(notes: list[str]) -> str:
    return " ".join(notes)


async def panel(question: str) -> str:
    experts = {"physics": physics, "chemistry": chemistry, "biology": biology}
    return merge(await asyncio.gather(*(experts[field](question) for field in route(question))))
