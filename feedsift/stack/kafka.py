"""The private Kafka: one process that is both broker and controller."""

import base64
import secrets
import shutil
from pathlib import Path

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.stack import toolchain
from feedsift.stack.files import write_private
from feedsift.stack.jars import kafka_jars
from feedsift.stack.java import java_environment
from feedsift.stack.ports import LOOPBACK, is_listening
from feedsift.stack.retention import retention
from feedsift.stack.server import Server
from feedsift.transport.kafka import PRIVATE_PROPERTIES, admin

USER = "feedsift"
PROPERTIES = "server.properties"
LOGGING = Path(__file__).with_name("log4j2.properties")

ONE_SMALL_BROKER = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "auto.create.topics.enable": "false",  # a mistyped name is an error
    "group.initial.rebalance.delay.ms": 0,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "share.coordinator.state.topic.num.partitions": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "num.network.threads": 2,
    "num.io.threads": 4,
    "log.cleaner.dedupe.buffer.size": 16 * 2**20,
    # After a crash, the broker may register again only once its old session has timed out.
    "broker.session.timeout.ms": 3000,
    "broker.heartbeat.interval.ms": 500,
}


def _properties(values: dict[str, object]) -> str:
    return "".join(f"{name}={value}\n" for name, value in values.items())


class PrivateKafka(Server):
    name = "kafka"
    port_count = 2

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.ports[0]}"

    def _environment(self) -> dict[str, str]:
        return java_environment()

    def _listeners(self) -> dict[str, object]:
        controller = f"{LOOPBACK}:{self.ports[1]}"
        login = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="{USER}" password="{self.password}" user_{USER}="{self.password}";'
        )
        return {
            "listeners": f"BROKER://{self.address},CONTROLLER://{controller}",
            "listener.security.protocol.map": "BROKER:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
            "inter.broker.listener.name": "BROKER",
            "controller.listener.names": "CONTROLLER",
            # Unlike a dynamic quorum, this stores no address, so the port may change.
            "controller.quorum.voters": f"1@{controller}",
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "sasl.mechanism.controller.protocol": "PLAIN",
            "listener.name.broker.plain.sasl.jaas.config": login,
            "listener.name.controller.plain.sasl.jaas.config": login,
        }

    def _client_properties(self) -> dict[str, object]:
        return {
            "bootstrap.servers": self.address,
            "security.protocol": "SASL_PLAINTEXT",
            "sasl.mechanism": "PLAIN",
            "sasl.username": USER,
            "sasl.password": self.password,
        }

    def _configure(self) -> list[str | Path]:
        # Paths are relative to the server's folder, so the home's own needs no escaping.
        storage = {"log.dirs": self.data.name, **retention(self.settings, self.folder)}
        server = {**ONE_SMALL_BROKER, **self._listeners(), **storage}
        write_private(self.folder / PROPERTIES, _properties(server))
        shutil.copyfile(LOGGING, self.folder / LOGGING.name)
        java = toolchain.find(toolchain.JAVA)
        self._java: list[str | Path] = [
            java,
            *("-cp", kafka_jars(java) / "*"),
            f"-Xmx{self.settings.stack.kafka_heap_mb}m",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:-UsePerfData",
            "-Djava.io.tmpdir=tmp",
            "-Djava.net.preferIPv4Stack=true",
            f"-Dlog4j2.configurationFile={LOGGING.name}",
        ]
        client = _properties(self._client_properties())
        write_private(self.settings.home / PRIVATE_PROPERTIES, client)
        return [*self._java, "-XX:MaxGCPauseMillis=20", "kafka.Kafka", PROPERTIES]

    def _create_data(self) -> None:
        # A killed broker leaves its unpacked compression libraries behind.
        shutil.rmtree(self.folder / "tmp", ignore_errors=True)
        (self.folder / "tmp").mkdir()
        if (self.data / "meta.properties").exists():
            return
        cluster = base64.urlsafe_b64encode(b"\0" + secrets.token_bytes(15)).decode().rstrip("=")
        arguments = ["format", f"--cluster-id={cluster}", "--config", PROPERTIES]
        formatter = self._child(
            [*self._java, "-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", *arguments]
        )
        formatter.start()
        formatter.wait()
        if formatter.status:
            raise FeedsiftError(formatter.failure())

    def is_ready(self) -> bool:
        if not is_listening(self.ports[0]):
            return False
        try:
            with admin(self.settings) as kafka:
                # The first such request makes it create or load __consumer_offsets.
                kafka.list_group_offsets(self.settings.group("worker"))
        except Unavailable:
            return False
        return True
