"""What the protocols ask of the network. They are generators, so that the sync and async clients share them."""

import random
import re
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import TypeVar

import httpx

from ._answer import Answer, Json, read_problem

T = TypeVar("T")

# A third of the 15 minutes for which the server knows a call that has no run or key.
MAX_SECONDS = 300


@dataclass(frozen=True)
class Request:
    """As it goes on the wire, every time. Only the token is added."""

    path: str
    expects: str
    """A field that Oncegate's own answer has."""
    body: str | None = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Attempt:
    request: Request
    until: float


Reply = Json | Answer
"""A body, or the problem that came in its place."""

Steps = Generator[Attempt | float, Reply, T]
"""Yields attempts to make and seconds to sleep."""


def pause(round_number: int, until: float, waited: float = 0) -> Steps[bool]:
    """Backs off, and says whether there is time for another round. It goes by the clock, as the server's windows do."""
    seconds = min(0.1 * 2.0 ** min(round_number, 6), 5) * random.uniform(0.5, 1) - waited
    yield max(0.0, min(seconds, until - time.time()))
    return time.time() < until


class Endpoint:
    """Where the deployment is, and how long to wait for it."""

    def __init__(
        self,
        url: str,
        deadline_seconds: float,
        attempt_seconds: float,
        propagate: Callable[[dict[str, str]], object] | None,
    ) -> None:
        self._propagate = propagate
        parsed = httpx.URL(url.strip())
        if parsed.scheme not in ("http", "https") or parsed.query or parsed.userinfo or parsed.fragment:
            raise ValueError("url must be an http or https URL with no query or password.")
        if not (0 < deadline_seconds <= MAX_SECONDS and 0 < attempt_seconds <= MAX_SECONDS):
            raise ValueError(f"deadline_seconds and attempt_seconds must be more than 0 and at most {MAX_SECONDS}.")
        self.base = str(parsed).rstrip("/")
        self.deadline_seconds = deadline_seconds
        self.attempt_seconds = attempt_seconds

    def seconds_for(self, attempt: Attempt) -> float:
        return min(self.attempt_seconds, attempt.until - time.time())

    def build(self, attempt: Attempt, token: object) -> httpx.Request:
        # Checked here because the error from httpx would quote it.
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token.strip()):
            raise TypeError('token must give the access token alone, without "Bearer".')
        request = attempt.request
        headers = {**request.headers, "authorization": f"Bearer {token.strip()}", "content-type": "application/json"}
        if self._propagate:
            self._propagate(headers)
        timeout = httpx.Timeout(self.seconds_for(attempt)).as_dict()
        method = "GET" if request.body is None else "POST"
        url = self.base + request.path
        return httpx.Request(method, url, headers=headers, content=request.body, extensions={"timeout": timeout})


def reply_to(request: Request, response: httpx.Response) -> Reply:
    try:
        parsed = response.json()
    except ValueError:
        parsed = None
    body: Json = parsed if isinstance(parsed, dict) else {}
    return body if response.is_success and request.expects in body else read_problem(response.status_code, body)
