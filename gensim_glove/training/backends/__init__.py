"""Backends apply rounds of cells to a table of weights. Everything else about training is in `optimiser`.

`cpu` runs the `kernel`, and `tensorflow` runs the `graph`. `auto` chooses between them.
"""
