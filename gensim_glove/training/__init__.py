"""Stages 4 and 5: counts -> cells -> weights.

`objective` turns counts into targets and weights, and `packing` puts those into the tiles of a `layout`. `pacing`
decides how much a call should train, `loop` runs its epochs on one of the `backends`, and `checkpoint` records them.
"""
