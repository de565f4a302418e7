"""The notes of a reading, with the place at which each attribute of the scenario was read."""

from attrs import Factory, define

from schedcheck._errors import InputError
from schedcheck._manifests import _notes
from schedcheck._manifests._fields import Field
from schedcheck._manifests._notes import listed as listed
from schedcheck.kueue._validate import Invalid


@define
class Notes(_notes.Notes):
    _places: dict[tuple[str, str], dict[str, Field]] = Factory(dict)

    def places(self, kind: str, name: str) -> dict[str, Field]:
        """Where an object's attributes were read, by the paths that `validate` uses."""
        return self._places.setdefault((kind, name), {})

    def place(self, kind: str, name: str, path: str) -> Field:
        """The closest place that is known. The empty path is the object itself."""
        places = self.places(kind, name)
        while path and path not in places:
            path = path.rpartition(".")[0]
        return places[path]

    def locate(self, fault: Invalid) -> InputError:
        return self.place(fault.kind, fault.name, fault.field).error(fault.cause)
