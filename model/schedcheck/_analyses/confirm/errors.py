"""A request to the Kubernetes API that failed."""

from http import HTTPStatus

from schedcheck._base.errors import InputError


class RequestFailed(InputError):
    """`status` is None if no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_about_the_object(self) -> bool:
        """Whether the cluster may well accept other objects."""
        return self.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
