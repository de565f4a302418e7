"""The errors a user can cause."""


class InputError(ValueError):
    """Input that cannot be checked. The message names the place and the cause."""


class PolicyError(InputError):
    """A user's policy or property breaks the rules that the search relies on."""


class NotApplicable(PolicyError, KeyError):
    """A user's function asks for something that this scenario lacks, such as a resource.

    That is an error in the user's own input. A scenario that schedcheck made is passed over.
    """

    __str__ = PolicyError.__str__


class Unmodelled(Exception):
    """The real scheduler does something in this state that the model does not follow."""
