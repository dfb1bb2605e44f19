"""The one class that format 1 pickled under this module's name. `persistence.migrations` takes its attributes."""


class Weights:
    """What 0.1.0 called `Parameters`."""
