"""Evaluators and targets as the columns of a table: configuring, binding and computing them."""
