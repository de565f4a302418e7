"""The Kubernetes API, through the official client. Only this module needs the `confirm` extra."""

import json
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import urllib3
import yaml
from kubernetes import config, dynamic
from kubernetes.client import ApiException
from kubernetes.dynamic.exceptions import DynamicApiError, ResourceNotFoundError

from schedcheck._analyses.confirm.errors import RequestFailed
from schedcheck._base.errors import InputError
from schedcheck.plugin import Kind

Object = dict[str, Any]

TIMEOUT = 30
_GONE, _CONFLICT = 404, 409
# A watch that is no longer wanted ends when the server next closes it.
_WATCH_SECONDS = 20


@contextmanager
def _trying(what: str) -> Iterator[None]:
    try:
        yield
    except (ApiException, DynamicApiError) as error:
        reason = error.reason
        with suppress(ValueError, TypeError, KeyError):
            reason = json.loads(error.body or "")["message"]
        raise RequestFailed(f"cannot {what}: {reason}", error.status) from None
    except urllib3.exceptions.HTTPError as error:
        raise RequestFailed(f"cannot {what}: {getattr(error, 'reason', error)}") from None
    except ResourceNotFoundError:
        raise RequestFailed(f"cannot {what}: the cluster does not serve that kind") from None


def _named(item: Object) -> str:
    return f"{item['apiVersion']} {item['kind']} {item['metadata']['name']}"


@contextmanager
def connected(kubeconfig: str | None, context: str) -> Iterator["Client"]:
    try:
        api = config.new_client_from_config(kubeconfig, context, persist_config=False)
    except (config.ConfigException, yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{kubeconfig or 'the kubeconfig'}: {error}") from None
    with api, tempfile.TemporaryDirectory() as folder:
        with _trying(f"reach the cluster of context {context}"):
            client = dynamic.DynamicClient(api, cache_file=str(Path(folder) / "discovery.json"))
        yield Client(client)


class Client:
    """A `Cluster`, which can also watch."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.version: str = client.version["kubernetes"]["gitVersion"]

    def _resource(self, item: Object) -> Any:
        return self._client.resources.get(api_version=item["apiVersion"], kind=item["kind"])

    def _request(self, method: str, path: str, body: Any = None, **options: Any) -> Object:
        options |= {"serialize": False, "_request_timeout": TIMEOUT}
        answer: Object = json.loads(self._client.request(method, path, body, **options).data)
        return answer

    def _path(self, item: Object, *, named: bool = True) -> str:
        metadata = item["metadata"]
        name = metadata["name"] if named else None
        return str(self._resource(item).path(name, metadata.get("namespace")))

    def objects(self, kind: Kind, namespace: str | None = None, label: str = "") -> list[Object]:
        """`label` is a label selector."""
        with _trying(f"list {kind.name}s"):
            where = {"group": kind.group} if kind.group else {"prefix": "api", "api_version": "v1"}
            served = self._client.resources.search(kind=kind.name, **where)
            if not served:
                return []
            resource = max(served, key=lambda each: bool(each.preferred))
            listing = self._request("get", resource.path(None, namespace), label_selector=label)
        head = {"apiVersion": resource.group_version, "kind": kind.name}
        return [head | each for each in listing["items"]]

    def create(self, item: Object) -> Object:
        with _trying(f"create {_named(item)}"):
            # A field that this build lacks would otherwise be dropped without a word.
            strict = [("fieldValidation", "Strict")]
            return self._request("post", self._path(item, named=False), item, query_params=strict)

    def get(self, item: Object) -> Object:
        with _trying(f"read {_named(item)}"):
            return self._request("get", self._path(item))

    def patch(self, item: Object, patch: Object, *, status: bool = False) -> bool:
        try:
            with _trying(f"update {_named(item)}"):
                path = self._path(item) + "/status" * status
                self._request("patch", path, patch, content_type="application/merge-patch+json")
        except RequestFailed as error:
            if error.status != _CONFLICT:
                raise
            return False
        return True

    def delete(self, item: Object) -> None:
        try:
            with _trying(f"delete {_named(item)}"):
                self._request("delete", self._path(item))
        except RequestFailed as error:
            if error.status != _GONE:
                raise

    @contextmanager
    def watching(
        self,
        like: Object,
        label: str,
        changed: Callable[[Object, bool], None],
        failed: Callable[[Exception], None],
    ) -> Iterator[None]:
        """In this block a thread reports each update, in order, and whether it is a deletion."""
        what, done = f"watch {like['kind']}s", threading.Event()
        with _trying(what):
            resource, namespace = self._resource(like), like["metadata"].get("namespace")
            listing = self._request("get", self._path(like, named=False), label_selector=label)

        def follow(version: str) -> None:
            try:
                while not done.is_set():
                    with _trying(what):
                        for event in self._client.watch(
                            resource,
                            namespace,
                            label_selector=label,
                            resource_version=version,
                            timeout=_WATCH_SECONDS,
                        ):
                            if done.is_set():
                                return
                            version = event["raw_object"]["metadata"]["resourceVersion"]
                            changed(event["raw_object"], event["type"] == "DELETED")
            except Exception as error:
                failed(error)

        start = listing["metadata"]["resourceVersion"]
        threading.Thread(target=follow, args=[start], daemon=True).start()
        try:
            yield
        finally:
            done.set()
