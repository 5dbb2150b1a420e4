"""Kafka's jars, as its makers publish them, fetched by Maven."""

import hashlib
import os
import pwd
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

from rich.console import Console

from feedsift.downloads.cache import cache_folder, cached
from feedsift.errors import FeedsiftError
from feedsift.stack import toolchain
from feedsift.stack.guard import Guard
from feedsift.stack.java import java_environment

POM = Path(__file__).with_name("pom.xml")
TRUST_STORE_MAKER = Path(__file__).with_name("TrustStore.java")
MAVEN_ARGUMENTS = (
    "--batch-mode",
    "--strict-checksums",
    "--update-snapshots",  # also retries what failed to download last time
    # Most of the time is spent waiting for some 300 small files, by default one after another.
    "-Daether.dependencyCollector.impl=bf",
    "-Daether.dependencyCollector.bf.threads=8",
    "-Dmaven.artifact.threads=8",
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
    "-DincludeScope=runtime",
    "-DoutputDirectory=.",
)


def kafka_jars(java: Path) -> Path:
    """The folder of the jars that the POM names."""
    pin = hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
    return cached(f"kafka-{pin}", lambda folder: _fetch(java, folder))


def _maven_environment(java: Path, folder: Path) -> dict[str, str]:
    """Makes Maven run on this Java, whatever JAVA_HOME says."""
    environment = java_environment()
    environment.pop("JAVA_HOME", None)
    environment["PATH"] = os.pathsep.join((str(java.parent), *os.get_exec_path()))
    options = ["-XX:TieredStopAtLevel=1"]  # a short run is over before optimising pays
    bundle = ssl.get_default_verify_paths().cafile
    if bundle and java.is_relative_to(cache_folder()):
        # A downloaded Java knows nothing of the authorities that this machine trusts.
        made = subprocess.run(
            [java, TRUST_STORE_MAKER, bundle, "roots"], cwd=folder, env=environment
        )
        if made.returncode:
            raise FeedsiftError(f"Java cannot read the CA bundle {bundle}")
        options += [
            "-Djavax.net.ssl.trustStore=roots",
            "-Djavax.net.ssl.trustStorePassword=changeit",
        ]
    environment["MAVEN_OPTS"] = " ".join([*options, environment.get("MAVEN_OPTS", "")])
    return environment


def _has_account_home() -> bool:
    try:
        return os.access(pwd.getpwuid(os.getuid()).pw_dir, os.W_OK)
    except KeyError:
        return False


def _fetch(java: Path, folder: Path) -> None:
    environment = _maven_environment(java, folder)
    program = toolchain.find(toolchain.MAVEN, environment)
    shutil.copyfile(POM, folder / POM.name)  # Maven writes beside it; the package may be read-only
    print("Fetching Apache Kafka with Maven, once.", file=sys.stderr)
    # Java ignores $HOME, and a service account's own home may not exist.
    repository = [] if _has_account_home() else [f"-Dmaven.repo.local={cache_folder() / 'maven'}"]
    errors = []
    with Guard() as guard, Console(stderr=True).status("Starting Maven") as progress:
        maven = guard.popen(
            [program, *repository, *MAVEN_ARGUMENTS],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        with maven:
            for line in maven.stdout or ():
                if download := re.search(r"Downloading from .*/([\w.-]+)$", line):
                    progress.update(download[1])
                elif line.startswith("[ERROR]"):
                    errors.append(line.removeprefix("[ERROR]").strip())
    if maven.returncode:
        cause = errors[0] if errors else f"exit status {maven.returncode}"
        raise FeedsiftError(
            f"Maven cannot fetch Kafka's jars: {cause}\n"
            "Check the network; Maven reads mirrors and proxies from ~/.m2/settings.xml."
        )
