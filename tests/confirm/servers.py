"""A real etcd and kube-apiserver on loopback, with a kubeconfig that knows no other cluster."""

import json
import secrets
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPSConnection

PROGRAMS = ("etcd", "kube-apiserver", "openssl")
CONTEXT = "loopback"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(folder, program, **flags):
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    with open(folder / f"{program}.log", "w") as log:
        process = subprocess.Popen([program, *arguments], stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _is_ready(port, certificate, token):
    with suppress(OSError):
        context = ssl.create_default_context(cafile=certificate)
        connection = HTTPSConnection("127.0.0.1", port, timeout=10, context=context)
        headers = {"Authorization": f"Bearer {token}"}
        connection.request("GET", "/api/v1/namespaces/default", headers=headers)
        return connection.getresponse().status == 200
    return False


def write_kubeconfig(path, port, token, certificate=None):
    cluster = {"server": f"https://127.0.0.1:{port}"}
    cluster |= {"certificate-authority": str(certificate)} if certificate else {}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": CONTEXT,
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "users": [{"name": CONTEXT, "user": {"token": token}}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
    }
    path.write_text(json.dumps(config))
    return path


@contextmanager
def api_server(folder):
    """Gives the path of the kubeconfig."""
    client, peer, port = free_ports(3)
    clients, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    key, token, certificate = folder / "key.pem", secrets.token_hex(), folder / "apiserver.crt"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    with (
        running(
            folder,
            "etcd",
            data_dir=folder / "etcd",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        ),
        running(
            folder,
            "kube-apiserver",
            etcd_servers=clients,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            cert_dir=folder,
            token_auth_file=folder / "tokens.csv",
            authorization_mode="RBAC",
            service_account_issuer="https://127.0.0.1",
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_cluster_ip_range="10.0.0.0/24",
        ) as server,
    ):
        deadline = time.monotonic() + 180
        while not _is_ready(port, certificate, token):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((folder / "kube-apiserver.log").read_text()[-2000:])
            time.sleep(0.3)
        yield write_kubeconfig(folder / "kubeconfig", port, token, certificate)
