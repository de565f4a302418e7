"""The notes of a reading, with the place at which each attribute of the scenario was read."""

from attrs import Factory, define

from schedcheck.kueue._api.validate import Invalid
from schedcheck.plugin import InputError, k8s
from schedcheck.plugin.k8s import Field
from schedcheck.plugin.k8s import listed as listed


@define
class Notes(k8s.Notes):
    _places: dict[tuple[str, str], dict[str, Field]] = Factory(dict)
    # Why the workload that was last left out takes no part.
    last_left_out: str = ""

    def places(self, kind: str, name: str) -> dict[str, Field]:
        """Where an object's attributes were read, by the paths that `validate` uses."""
        return self._places.setdefault((kind, name), {})

    def place(self, kind: str, name: str, path: str) -> Field:
        """The closest place that is known. The empty path is the object itself."""
        places = self.places(kind, name)
        while path and path not in places:
            path = path.rpartition(".")[0]
        return places[path]

    def leave_out(self, field: Field, reason: str, warning: str = "") -> None:
        """A workload takes no part. `warning` is for a reason that looks like a mistake."""
        self.assume(field, f"workloads are left out if {reason}")
        self.last_left_out = warning or reason
        if warning:
            self.warn(field, f"{warning}; it is left out")

    def locate(self, fault: Invalid) -> InputError:
        return self.place(fault.kind, fault.name, fault.field).error(fault.cause)
