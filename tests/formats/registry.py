"""A stand-in for a schema registry: enough of its API for Confluent's own serialisers."""

import json
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient

USER, PASSWORD = "reader", "s3cr/et+w@rd"  # as Confluent Cloud's secrets, it is no URL's


class Registry(ThreadingHTTPServer):
    """Set `fault` to a status, or to "hang up". `asked` holds the path of every GET."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        address = f"http://127.0.0.1:{self.server_port}"
        self.url = address.replace("//", f"//{USER}:{PASSWORD}@")
        login = {"basic.auth.user.info": f"{USER}:{PASSWORD}"}
        self.client = SchemaRegistryClient({"url": address} | login)
        self.schemas, self.subjects, self.asked, self.fault = [], {}, [], None

    def register(self, subject, stored):
        if stored not in self.schemas:
            self.schemas.append(stored)
        number, versions = self.schemas.index(stored) + 1, self.subjects.setdefault(subject, [])
        if number not in versions:
            versions.append(number)
        return {"id": number, "subject": subject, "version": versions.index(number) + 1} | stored

    def find(self, path):
        match path:
            case ["subjects"]:
                return 200, list(self.subjects)
            case ["schemas", "ids", number] if 0 < int(number) <= len(self.schemas):
                return 200, self.schemas[int(number) - 1]
            case ["schemas", "ids", _]:
                return 404, {"error_code": 40403, "message": "Schema not found"}
            case ["subjects", subject, "versions", version] if subject in self.subjects:
                return 200, self.schemas[self.subjects[subject][int(version) - 1] - 1]
            case ["subjects", _, "versions", _]:
                return 404, {"error_code": 40401, "message": "Subject not found"}
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stored = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if stored.get("schemaType") == "AVRO":
            del stored["schemaType"]
        self._answer(200, self.server.register(self._segments()[1], stored))

    def do_GET(self):
        self.server.asked.append(self.path)
        login = b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            self._answer(401, {"error_code": 401, "message": "Unauthorized"})
        elif self.server.fault is None:
            self._answer(*self.server.find(self._segments()))
        elif self.server.fault != "hang up":
            self._answer(self.server.fault, "a page that is no registry's")

    def _segments(self):
        return [unquote(segment) for segment in urlsplit(self.path).path.split("/")[1:]]

    def _answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def running_registry():
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield registry
        finally:
            registry.shutdown()
