import base64
import hmac
import json
import time
from collections.abc import Mapping

from ._answer import Json

TOLERANCE_SECONDS = 300


def verify_notification(body: bytes | str, headers: Mapping[str, str], secret: str) -> Json:
    """Gives the notification in a request, or raises `ValueError` if its signature is wrong or over five minutes old.

    `body` is exactly what arrived, before any parsing, and `secret` is the receiver's `whsec_` secret.
    """
    sent = {name.lower(): value for name, value in headers.items()}
    message_id, timestamp, signatures = (sent.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
    if not timestamp.isdecimal() or abs(time.time() - int(timestamp[:20])) > TOLERANCE_SECONDS:
        raise ValueError("The notification has no time, or one that is over five minutes away.")
    key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    if not key:
        raise ValueError("The secret is empty.")
    content = body.encode() if isinstance(body, str) else body
    expected = b"v1," + base64.b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + content, "sha256"))
    if not any(hmac.compare_digest(expected, each.encode()) for each in signatures.split()):
        raise ValueError("The notification's signature is not valid.")
    return dict(json.loads(content))
