"""A stand-in for an OIDC provider: it signs real tokens, for any client that knows its secret."""

import base64
import json
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

SECRET = "s3cret +/:%"


class Identity(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.key = rsa.generate_private_key(65537, 2048)
        self._signer = jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(self.key, as_dict=True))
        self.life_s, self.forms = 3600, []
        self.answer = None  # a status and a body, in place of its own

    def keys(self):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return json.dumps({"keys": [public | {"kid": "one"}]})

    def grant(self, client, form):
        now = int(time.time())
        claims = {"sub": client, "aud": form.get("audience", "kafka"), "iss": "tests"}
        claims |= {"iat": now, "exp": now + self.life_s, "jti": str(len(self.forms))}
        token = jwt.encode(claims, self._signer, "RS256", {"kid": "one"})
        return {"access_token": token, "token_type": "Bearer", "expires_in": self.life_s}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        client, secret = map(unquote_plus, login.split(":"))
        self.server.forms.append(form)
        if secret == SECRET and form["grant_type"] == "client_credentials":
            own = 200, json.dumps(self.server.grant(client, form))
        else:
            own = 401, json.dumps({"error": "invalid_client", "error_description": secret})
        status, body = self.server.answer or own
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def running_identity(certificates):
    with Identity() as server:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificates.server)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"https://127.0.0.1:{server.server_port}/token"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
