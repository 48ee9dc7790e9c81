"""The ways in which one path ends without an answer."""


class Stop(Exception):
    """The message says what was met."""


class Unsupported(Stop):
    """The path does something that is not modelled."""


class CutShort(Stop):
    """The path is longer, or branches more, than the search allows."""


class Excluded(Stop):
    """No input that is asked about takes this path."""
