"""The public functions and result objects; wires the layers below together."""
