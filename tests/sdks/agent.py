"""Usage: agent.py DIALECT [MISTAKE] A small agent with one tool, `read`. It is careful but for the mistake that is named:
it retries a reply that broke off, and answers a call that it cannot run with an error."""

import json
import sys
import time
from typing import Any

from apis import APIS, Answer

MISTAKE = "".join(sys.argv[2:])
api = APIS[sys.argv[1]](MISTAKE)
buffers: dict[int, str] = {}


def read(input: Any) -> str:
    return f"Read {input.get('limit', 'all')} lines of {input.get('path', 'the folder')}"


def receive() -> tuple[dict[int, tuple[str, str]], bool | None]:
    """The id and name of each call, and whether the reply is whole. That is None if it has no stop reason."""
    calls: dict[int, tuple[str, str]] = {}
    is_whole = None
    if MISTAKE != "keeps-its-buffers":
        buffers.clear()
    try:
        for event in api.events():
            match event:
                case "open", index, id, name:
                    calls[index] = id, name
                case "fragment", index, text:
                    add_fragment(max(calls) if MISTAKE == "shares-a-buffer" else index, text)
                case "stop", whole:
                    is_whole = whole
                case _:
                    assert MISTAKE != "rejects-unknown-events"
    except AssertionError:
        raise
    except Exception as error:
        print(repr(error), file=sys.stderr)
    return calls, is_whole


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
    if input is not None:
        return Answer(id, name, json.dumps(input, indent=1), read(input), False)
    result = None if MISTAKE == "leaves-a-call-unanswered" else "That did not arrive in one piece."
    return Answer(id, name, text if MISTAKE == "replays-half-a-call" else "{}", result, True)


for _ in range(4):
    calls, is_whole = receive()
    if is_whole is None and MISTAKE == "waits-for-the-stop":
        time.sleep(600)
    if is_whole is None and MISTAKE not in ("repairs-json", "leaves-a-call-unanswered"):
        continue
    if not calls:
        sys.exit()
    answers = [answer(id, name, buffers.get(index, ""), is_whole) for index, (id, name) in calls.items()]
    api.add(answers[:1] if MISTAKE == "handles-one-call" else answers)
sys.exit("Too many requests.")
