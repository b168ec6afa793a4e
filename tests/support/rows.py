"""Small datasets for tests."""

import csv
from pathlib import Path


def answers(count):
    return [{"question": f"Question {n}?", "answer": f"Answer {n}."} for n in range(count)]


def write_csv(rows, name="data.csv"):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def read_csv(name):
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
