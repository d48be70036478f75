"""The `s3` fixture: a real S3 server, SeaweedFS, on the loopback interface."""

import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

BUCKET = "footfall"
HOST = "127.0.0.1"
START_TIMEOUT_S = 60
PARTS = ("master", "volume", "filer")


class S3Server:
    """The S3 endpoint and the storage behind it, as two processes.

    Only the endpoint is stopped and restarted, because new storage takes no writes for its first 15 s.

    environment: the variables that lead a client to this server and to nowhere else.
    """

    def __init__(self, weed, folder):
        self._weed, self._folder, self._processes = weed, folder, {}
        flags = [f"{part}.port{kind}" for part in (*PARTS, "s3") for kind in ("", ".grpc")]
        self._ports = dict(zip(flags, free_ports(len(flags)), strict=True))
        self.environment = {
            **dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), f"http://{HOST}:{self._ports['s3.port']}"),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), HOST),
            "AWS_ACCESS_KEY_ID": "footfall",
            "AWS_SECRET_ACCESS_KEY": "footfall-tests",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def uri(self, name):
        return f"s3://{BUCKET}/{name}"

    def start_storage(self):
        self._run(
            "server",
            "-filer",
            "-dir=.",
            f"-ip={HOST}",
            *(f"-{flag}={port}" for flag, port in self._ports.items() if flag.startswith(PARTS)),
            "-filer.localSocket=filer.sock",
            "-master.telemetry=false",
            "-master.peers=none",
            "-volume.max=32",
            "-volume.minFreeSpace=0",
        )

    def start(self):
        """Return once the server takes writes."""
        self.start_storage()
        self._run(
            "s3",
            f"-filer={HOST}:{self._ports['filer.port']}.{self._ports['filer.port.grpc']}",
            f"-port={self._ports['s3.port']}",
            f"-port.grpc={self._ports['s3.port.grpc']}",
            "-port.iceberg=0",
            "-localSocket=s3.sock",
        )
        self._wait_for_writes()

    def stop(self):
        """Kill the endpoint. `start` brings it back, with the same data and address."""
        self._kill("s3")

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        for command in list(self._processes):
            self._kill(command)
        for part in PARTS:
            # No flag moves these sockets, and a killed server leaves them behind.
            Path("/tmp", f"seaweedfs-{part}-grpc-{self._ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)

    def _run(self, command, *flags):
        if command in self._processes:
            return
        # With none of the user's variables or home, it finds no configuration that names another host.
        environment = self.environment | {"HOME": str(self._folder)}
        with (self._folder / "weed.log").open("ab") as log:
            self._processes[command] = subprocess.Popen(
                [self._weed, command, f"-ip.bind={HOST}", *flags],
                cwd=self._folder,
                env=environment,
                stdout=log,
                stderr=log,
            )

    def _kill(self, command):
        if process := self._processes.pop(command, None):
            process.kill()
            process.wait()

    def _wait_for_writes(self):
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session

        client = Session().create_client("s3", config=Config(retries={"total_max_attempts": 1}))
        deadline = time.monotonic() + START_TIMEOUT_S
        while time.monotonic() < deadline and all(process.poll() is None for process in self._processes.values()):
            with suppress(BotoCoreError, ClientError):
                client.create_bucket(Bucket=BUCKET)
            with suppress(BotoCoreError, ClientError):
                # The very first write slips in before the storage warms up.
                for key in ("first", "ready"):
                    client.put_object(Bucket=BUCKET, Key=key, Body=b"x")
                return
            time.sleep(0.2)
        raise RuntimeError(f"weed did not start:\n{(self._folder / 'weed.log').read_text()[-2000:]}")


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="session", autouse=True)
def warming_s3(request, tmp_path_factory):
    """If any test will need the storage, it warms up while the earlier ones run."""
    weed = shutil.which("weed")
    if weed is None or not any("s3" in item.fixturenames for item in request.session.items):
        yield None
        return
    with closing(S3Server(weed, tmp_path_factory.mktemp("s3"))) as server:
        server.start_storage()
        yield server


@pytest.fixture(scope="session")
def s3(warming_s3):
    """A running S3Server, which this process and its children reach with no further settings."""
    if warming_s3 is None:
        pytest.skip("needs SeaweedFS's `weed` on PATH, as an S3 server")
    import s3fs

    with pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            patch.delenv(name, raising=False)
        for name, value in warming_s3.environment.items():
            patch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        warming_s3.start()
        yield warming_s3
