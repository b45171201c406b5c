"""Keeps other sites, and the machine's other users, away from the page."""

import re
import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Response

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Any port, since an SSH tunnel may change it.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost)(?::[0-9]+)?")


class Guard:
    """Serves an application under /TOKEN/. A cookie would be sent to every other port of this machine too."""

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self.token = secrets.token_urlsafe(24)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        host = environ.get("HTTP_HOST", "")
        token, _, path = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if (
            _LOOPBACK.fullmatch(host)
            and environ.get("HTTP_ORIGIN", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(token.encode(), self.token.encode())
        ):
            return self._application(environ | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": f"/{path}"}, start_response)
        message = "Open the whole address that `pathcoder review` printed. It changes at each start.\n"
        return Response(message, 403, HEADERS, "text/plain")(environ, start_response)
