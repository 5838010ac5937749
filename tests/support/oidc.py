"""A small OpenID Connect provider on loopback. It signs in whoever types an address, and checks its client."""

import base64
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from support.browser import HOST, casebench_app, free_port, serving, settle

CLIENT, SECRET = "casebench-test", "dummy-client-secret"
_FORM = """<form method="post"><label>Address <input name="email"></label>
<label>Verified <input type="checkbox" name="verified" checked></label><button>Continue</button></form>"""


def configure(workspace, site, issuer, reviewers):
    """Give a workspace sign-in through `issuer`, for a workbench at `site`."""
    settings = {
        "redirect_uri": f"{site}/oauth2callback",
        "cookie_secret": secrets.token_hex(32),
        "client_id": CLIENT,
        "client_secret": SECRET,
        "server_metadata_url": f"{issuer}/.well-known/openid-configuration",
    }
    (workspace / "sign-in.toml").write_text("[auth]\n" + "".join(f'{k} = "{v}"\n' for k, v in settings.items()))
    allow(workspace, reviewers)


def allow(workspace, reviewers):
    (workspace / "reviewers.txt").write_text("\n".join(reviewers))


@contextmanager
def provider():
    """Yield the issuer's URL."""
    with ThreadingHTTPServer((HOST, 0), _Handler) as server:
        server.issuer, server.grants = f"http://{HOST}:{server.server_port}", {}
        server.key = RSAKey.generate_key(2048, {"kid": "test"})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.issuer
        finally:
            server.shutdown()


@contextmanager
def serving_with_sign_in(workspace, reviewers):
    """Yield the URL of a cold `casebench app` that has a provider of its own."""
    with provider() as issuer:
        port = free_port()
        configure(workspace, f"http://{HOST}:{port}", issuer, reviewers)
        with serving(workspace, casebench_app(), port=port) as url:
            yield url


def sign_in(page, email, verified=True, button="Sign in"):
    """From the workbench's sign-in screen to the provider and back."""
    page.get_by_role("button", name=button).click()
    page.get_by_label("Address").fill(email)
    page.get_by_label("Verified").set_checked(verified)
    page.get_by_role("button", name="Continue").click()
    settle(page)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, path = self.server.issuer, urlsplit(self.path).path
        if path == "/authorize":
            self._send(200, _FORM, {"Content-Type": "text/html"})
        elif path == "/keys":
            self._json({"keys": [self.server.key.as_dict(private=False)]})
        elif path == "/.well-known/openid-configuration":
            endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self._json({"issuer": issuer} | {name: f"{issuer}/{end}" for name, end in endpoints.items()})
        else:
            self._send(404, "", {})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        url = urlsplit(self.path)
        if url.path == "/authorize":
            self._grant(dict(parse_qsl(url.query)), form)
        else:
            self._redeem(form.get("code"))

    def _grant(self, asked, form):
        code, email = secrets.token_hex(), form["email"]
        claims = {"sub": email, "email": email, "email_verified": "verified" in form, "nonce": asked["nonce"]}
        self.server.grants[code] = claims
        self._send(
            302, "", {"Location": f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"}
        )

    def _redeem(self, code):
        client = "Basic " + base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if self.headers["Authorization"] != client or code not in self.server.grants:
            self._json({"error": "invalid_grant"}, 400)
            return
        now = int(time.time())
        claims = self.server.grants.pop(code) | {"iss": self.server.issuer, "aud": CLIENT, "iat": now, "exp": now + 600}
        token = jwt.encode({"alg": "RS256", "kid": "test"}, claims, self.server.key)
        self._json({"access_token": secrets.token_hex(), "token_type": "Bearer", "id_token": token})

    def _json(self, body, status=200):
        self._send(status, dumps(body), {"Content-Type": "application/json"})

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
