"""Stages 4 and 5: counts -> cells -> parameters.

`objective` turns counts into targets and weights, and `packing` puts those into the tiles of a `layout`: together, the
`problem`. The `optimiser` runs its epochs on one of the `backends`. The `trainer` ties that to a model's embeddings and
to a `checkpoint`.
"""
