"""Trace formats, one in each file and found automatically.

A format has a `NAME` for messages and `read(source) -> list[Trace] | None`, which returns None
for what is not its own and raises InputError with the cause for what is its own but broken. It
leaves a trace's id empty where the file gives none. With `LOOSE = True` it is asked last.
"""
