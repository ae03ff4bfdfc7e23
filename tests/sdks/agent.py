"""Usage: agent.py DIALECT [MISTAKE] A small agent with one tool, `read`. It is careful but for the mistake that is named:
it retries a reply that broke off, and answers a call that it cannot run with an error. Some are only habits, and pass."""

import json
import sys
import time
from typing import Any

from apis import APIS, Answer

MISTAKE = "".join(sys.argv[2:])
api = APIS[sys.argv[1]](MISTAKE)
calls: dict[str, tuple[int, str]] = {}
buffers: dict[int, str] = {}


def read(input: Any) -> str:
    return f"Read {input.get('limit', 'all')} lines of {input.get('path', 'the folder')}"


def receive() -> bool | None:
    """Fills `calls` and `buffers`, and returns whether the reply is whole, or None if it has no stop reason."""
    is_whole = None
    if MISTAKE != "keeps-its-calls":
        calls.clear()
    if MISTAKE != "keeps-its-buffers":
        buffers.clear()
    try:
        for event in api.events():
            match event:
                case "open", index, id, name:
                    calls[id] = index, name
                case "fragment", index, text:
                    add_fragment(max(calls.values())[0] if MISTAKE == "shares-a-buffer" else index, text)
                case "stop", whole:
                    is_whole = whole
                case _:
                    assert MISTAKE != "rejects-unknown-events"
    except AssertionError:
        raise
    except Exception as error:
        print(repr(error), file=sys.stderr)
    return is_whole


def add_fragment(index: int, text: str) -> None:
    if MISTAKE == "unescapes-each-fragment":
        text = text.removesuffix("\\")
    if MISTAKE == "ends-a-number-early" and buffers.get(index, " ")[-1].isdigit():
        text = text.lstrip("0123456789")
    buffers[index] = buffers.get(index, "") + text


def parse(text: str, is_whole: bool | None) -> Any:
    if MISTAKE == "repairs-json":
        import jiter

        return jiter.from_json(text.removesuffix(",,}").encode() or b"{}", partial_mode="trailing-strings")
    try:
        if not is_whole:
            raise ValueError("The reply stopped short")
        return json.loads(text if MISTAKE == "parses-empty-text" else text or "{}")
    except ValueError:
        if MISTAKE == "falls-back-on-empty":
            return {}
        if MISTAKE == "parses-empty-text":
            sys.exit("The input is no JSON.")
        return None


def answer(id: str, name: str, text: str, is_whole: bool | None) -> Answer:
    input = parse(text, is_whole)
    if MISTAKE == "has-ids-of-its-own":
        id = f"own_{len(api.history)}_{id[-4:]}"
    if input is not None:
        return Answer(id, name, json.dumps(input, indent=1), read(input), False)
    result = None if MISTAKE == "leaves-a-call-unanswered" else "That did not arrive in one piece."
    return Answer(id, name, text if MISTAKE == "replays-half-a-call" else "{}", result, True)


lost: list[Answer] = []
for _ in range(4):
    is_whole = receive()
    if is_whole is None and MISTAKE == "waits-for-the-stop":
        time.sleep(600)
    if is_whole is None and MISTAKE == "tells-of-a-lost-call-later":
        lost = [Answer(id, name, "{}", "Aborted", True) for id, (_, name) in calls.items()]
    if is_whole is None and MISTAKE not in ("repairs-json", "leaves-a-call-unanswered"):
        continue
    if not calls:
        sys.exit()
    answers = [answer(id, name, buffers.get(index, ""), is_whole) for id, (index, name) in calls.items()]
    calls.clear()
    if lost:
        api.add(lost)
    api.add(answers[:1] if MISTAKE == "handles-one-call" else answers)
sys.exit("Too many requests.")
