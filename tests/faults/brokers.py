"""Kafka as users run it: three brokers, one that needs TLS and SCRAM, or a managed one."""

import json
import re
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.stack.kafka import LOGGING, PrivateKafka
from feedsift.stack.ports import LOOPBACK, free_port
from feedsift.transport.kafka import admin
from tests.certificates import certificates
from tests.transport.identity import running_identity

SECURITY = "org.apache.kafka.common.security"


class Broker(PrivateKafka):
    """The private broker, with some of its properties replaced."""

    def __init__(self, home, guard, ports, properties):
        super().__init__(Settings(home=home, stack={"kafka_heap_mb": 384}), guard)
        access = {"password": "one-password-for-all", "ports": ports}
        (self.folder / "access.json").write_text(json.dumps(access))
        self._properties = properties

    def _listeners(self):
        return super()._listeners() | self._properties

    def _create_data(self):
        super()._create_data()
        meta = self.data / "meta.properties"
        meta.write_text(re.sub("cluster.id=.*", f"cluster.id={'A' * 21}w", meta.read_text()))


def free_ports(count):
    ports = []
    while len(ports) < count:
        ports.append(free_port(avoid=ports))
    return ports


@contextmanager
def three_brokers(folder):
    ports = free_ports(6)
    shared = {
        "controller.quorum.voters": ",".join(f"{n}@{LOOPBACK}:{ports[n + 3]}" for n in range(3)),
        "default.replication.factor": 3,
        "offsets.topic.replication.factor": 3,
        "transaction.state.log.replication.factor": 3,
        "min.insync.replicas": 2,
        "broker.session.timeout.ms": 9000,  # Kafka's own default
    }
    with Guard() as guard, ExitStack() as held:
        brokers = [
            held.enter_context(
                Broker(folder / f"b{n}", guard, ports[n::3], shared | {"node.id": n})
            )
            for n in range(3)
        ]
        for broker in brokers:
            held.callback(broker.kill)
            broker.launch()
        for broker in brokers:
            broker.start()
        yield brokers


def _with_tls(ports, store, mechanism, login):
    """A third listener, where users sign in by this mechanism."""
    listeners = zip(("BROKER", "CONTROLLER", "TLS"), ports, strict=True)
    return {
        "listeners": ",".join(f"{name}://{LOOPBACK}:{port}" for name, port in listeners),
        "listener.security.protocol.map": (
            "BROKER:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT,TLS:SASL_SSL"
        ),
        "listener.name.tls.sasl.enabled.mechanisms": mechanism,
        f"listener.name.tls.{mechanism.lower()}.sasl.jaas.config": f"{SECURITY}.{login} required;",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": store,
    }


@contextmanager
def tls_broker(folder):
    """Yields the broker, its TLS address and its authority. Users sign in with SCRAM there."""
    pems, ports = certificates(folder), free_ports(3)
    properties = _with_tls(ports, pems.server, "SCRAM-SHA-512", "scram.ScramLoginModule")
    with Guard() as guard, Broker(folder / "broker", guard, ports[:2], properties) as broker:
        broker.start()
        try:
            yield broker, f"{LOOPBACK}:{ports[2]}", pems.authority
        finally:
            broker.kill()


class _ManagedBroker(Broker):
    """Loads `Policy.java`, may read its file of signing keys, and logs what it denies."""

    def _configure(self):
        java, flag, jars, *_ = command = super()._configure()
        source = Path(__file__).with_name("Policy.java")
        compiler = [java, "-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none"]
        libraries = ":".join(map(str, jars.parent.glob("*.jar")))
        subprocess.run([*compiler, "-cp", libraries, "-d", self.folder, source], check=True)
        with (self.folder / LOGGING.name).open("a") as file:
            file.write("logger.acl.name = kafka.authorizer.logger\nlogger.acl.level = info\n")
        keys = self._properties["sasl.oauthbearer.jwks.endpoint.url"]
        allowed = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys}"
        self._java[1:3] = flag, f"{jars}:.", allowed
        return [*self._java, *command[-2:]]


@contextmanager
def managed_broker(folder):
    """On its TLS address, users sign in with the tokens of `.identity`."""
    pems, ports, keys = certificates(folder), free_ports(3), folder / "keys.json"
    properties = _with_tls(ports, pems.server, "OAUTHBEARER", "oauthbearer.OAuthBearerLoginModule")
    properties |= {
        "listener.name.tls.oauthbearer.sasl.server.callback.handler.class": (
            f"{SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler"
        ),
        "listener.name.tls.oauthbearer.connections.max.reauth.ms": 5000,
        "sasl.oauthbearer.jwks.endpoint.url": keys.as_uri(),
        "sasl.oauthbearer.expected.audience": "kafka",
        "sasl.oauthbearer.expected.issuer": "tests",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:feedsift",
        "auto.create.topics.enable": "true",
        "create.topic.policy.class.name": "Policy",
    }
    with ExitStack() as held:
        identity = held.enter_context(running_identity(pems))
        keys.write_text(identity.keys())
        guard = held.enter_context(Guard())
        broker = held.enter_context(_ManagedBroker(folder / "broker", guard, ports[:2], properties))
        held.callback(broker.kill)
        broker.start()
        log = broker.settings.home / "logs" / "kafka.log"
        yield SimpleNamespace(
            broker=broker,
            admin=held.enter_context(admin(broker.settings)),
            address=f"{LOOPBACK}:{ports[2]}",
            authority=pems.authority,
            identity=identity,
            denials=lambda: re.findall("Principal = .* is Denied .*", log.read_text()),
        )
