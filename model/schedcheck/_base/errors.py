"""The errors a user can cause."""


class InputError(ValueError):
    """Input that cannot be checked. The message names the place and the cause."""


class PolicyError(InputError):
    """A user's policy or property breaks the rules that the search relies on."""


class Unmodelled(Exception):
    """The real scheduler does something in this state that the model does not follow."""
