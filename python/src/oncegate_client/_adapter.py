import json

from ._answer import Answer, Json

_SHOWN = ("result", "truncated", "source", "untrusted", "errors", "steps", "rolledBack", "reversal")


def for_model(tool: str, answer: Answer) -> str:
    """Frameworks save and trace what a tool returns. A cause can hold anything, and a preview is for the approver."""
    own = {"status": answer.status, "operationId": answer.operation_id, "code": answer.code, "next": answer.next}
    # A lookup's own "succeeded" would be read as the operation's.
    found = answer.result if tool == "get_operation" and answer.status == "succeeded" else {**answer.body, **own}
    shown = {name: found[name] for name in (*own, "replayed", *_SHOWN) if found.get(name) is not None}
    return json.dumps({"message": answer.message, **shown}, ensure_ascii=False)


def paused(tool: str, answer: Answer) -> Json:
    return {"tool": tool, "operationId": answer.operation_id, "approval": answer.approval}
