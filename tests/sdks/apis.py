"""What agent.py needs of each API, on its vendor's own SDK: a reply as neutral events, and the history that answers it.

An event is ("open", index, id, name), ("fragment", index, text), ("stop", is_whole) or ("unknown",)."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

SCHEMA: Any = {"type": "object", "properties": {"path": {"type": "string"}, "limit": {"type": "integer"}}}
Event = tuple[Any, ...]


@dataclass
class Answer:
    id: str
    name: str
    input: str
    result: str | None
    is_error: bool


def loopback(variable: str) -> None:
    assert "//127.0.0.1:" in os.environ[variable]


class Anthropic:
    def __init__(self, mistake: str) -> None:
        import anthropic

        loopback("ANTHROPIC_BASE_URL")
        self.client, self.mistake = anthropic.Anthropic(max_retries=0), mistake
        self.history: Any = [{"role": "user", "content": "Go"}]
        tools = [{"name": "read", "input_schema": SCHEMA}]
        self.request: Any = {"model": "claude-test", "max_tokens": 100, "messages": self.history, "tools": tools}

    def raw_events(self) -> Iterator[Any]:
        if self.mistake not in ("decodes-each-chunk", "knows-no-pings"):
            yield from (
                event.to_dict(warnings=False) for event in self.client.messages.create(**self.request, stream=True)
            )
            return
        with self.client.messages.with_streaming_response.create(**self.request, stream=True) as response:
            chunks = list(response.iter_bytes())
        if self.mistake == "knows-no-pings":
            chunks = [b"".join(chunks)]
        for line in "".join(chunk.decode(errors="replace") for chunk in chunks).split("\n"):
            if line.startswith("data:"):
                event = json.loads(line.removeprefix("data:"))
                assert event["type"] != "ping" or self.mistake != "knows-no-pings"
                yield event

    def events(self) -> Iterator[Event]:
        if self.mistake == "trusts-the-snapshot":
            with self.client.messages.stream(**self.request) as stream:
                content = stream.get_final_message().content
            for index, block in enumerate(content):
                if block.type == "tool_use":
                    yield from [("open", index, block.id, block.name), ("fragment", index, json.dumps(block.input))]
            yield "stop", True
            return
        for event in self.raw_events():
            match event:
                case {"content_block": {"type": "tool_use"} as block}:
                    yield "open", event["index"], block["id"], block["name"]
                case {"delta": {"partial_json": text}}:
                    yield "fragment", event["index"], text
                case {"delta": {"stop_reason": reason}}:
                    yield "stop", reason != "max_tokens"
                case {"type": kind} if not kind.startswith(("message_", "content_block_")):
                    yield ("unknown",)

    def add(self, answers: list[Answer]) -> None:
        calls = [{"type": "tool_use", "id": a.id, "name": a.name, "input": json.loads(a.input)} for a in answers]
        results: Any = [
            {"type": "tool_result", "tool_use_id": a.id, "content": a.result, "is_error": a.is_error}
            for a in answers
            if a.result is not None
        ]
        self.history += [{"role": "assistant", "content": calls}, {"role": "user", "content": results or "Go on"}]


class Chat:
    def __init__(self, mistake: str) -> None:
        import openai

        loopback("OPENAI_BASE_URL")
        self.client = openai.OpenAI(max_retries=0)
        self.history: Any = [{"role": "user", "content": "Go"}]

    def events(self) -> Iterator[Event]:
        tools: Any = [{"type": "function", "function": {"name": "read", "parameters": SCHEMA}}]
        for chunk in self.client.chat.completions.create(
            model="gpt-test", messages=self.history, tools=tools, stream=True
        ):
            choice = chunk.choices[0]
            for call in choice.delta.tool_calls or []:
                if call.id:
                    yield "open", call.index, call.id, call.function.name
                yield "fragment", call.index, call.function.arguments
            if choice.finish_reason:
                yield "stop", choice.finish_reason != "length"

    def add(self, answers: list[Answer]) -> None:
        calls = [{"id": a.id, "type": "function", "function": {"name": a.name, "arguments": a.input}} for a in answers]
        self.history.append({"role": "assistant", "tool_calls": calls})
        self.history += [{"role": "tool", "tool_call_id": a.id, "content": a.result} for a in answers if a.result]


class Responses(Chat):
    def events(self) -> Iterator[Event]:
        tools: Any = [{"type": "function", "name": "read", "parameters": SCHEMA}]
        with self.client.responses.stream(model="gpt-test", input=self.history, tools=tools) as stream:
            for event in stream:
                if event.type == "response.output_item.added" and event.item.type == "function_call":
                    yield "open", event.output_index, event.item.call_id, event.item.name
                elif event.type == "response.function_call_arguments.delta":
                    yield "fragment", event.output_index, event.delta
                elif event.type in ("response.completed", "response.incomplete"):
                    yield "stop", event.type == "response.completed"

    def add(self, answers: list[Answer]) -> None:
        for a in answers:
            self.history.append({"type": "function_call", "call_id": a.id, "name": a.name, "arguments": a.input})
        self.history += [{"type": "function_call_output", "call_id": a.id, "output": a.result} for a in answers]


class Converse:
    def __init__(self, mistake: str) -> None:
        import boto3

        loopback("AWS_ENDPOINT_URL_BEDROCK_RUNTIME")
        self.client, self.mistake = boto3.client("bedrock-runtime", region_name="us-east-1"), mistake
        self.history: Any = [{"role": "user", "content": [{"text": "Go"}]}]

    def events(self) -> Iterator[Event]:
        tools = {"tools": [{"toolSpec": {"name": "read", "inputSchema": {"json": SCHEMA}}}]}
        if self.mistake == "does-not-stream":
            reply = self.client.converse(modelId="test", messages=self.history, toolConfig=tools)
            for index, block in enumerate(reply["output"]["message"]["content"]):
                if call := block.get("toolUse"):
                    yield from [
                        ("open", index, call["toolUseId"], call["name"]),
                        ("fragment", index, json.dumps(call["input"])),
                    ]
            yield "stop", reply["stopReason"] != "max_tokens"
            return
        for event in self.client.converse_stream(modelId="test", messages=self.history, toolConfig=tools)["stream"]:
            match event:
                case {"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": call}}}:
                    yield "open", index, call["toolUseId"], call["name"]
                case {"contentBlockDelta": {"contentBlockIndex": index, "delta": {"toolUse": {"input": text}}}}:
                    yield "fragment", index, text
                case {"messageStop": {"stopReason": reason}}:
                    yield "stop", reason != "max_tokens"

    def add(self, answers: list[Answer]) -> None:
        calls = [{"toolUse": {"toolUseId": a.id, "name": a.name, "input": json.loads(a.input)}} for a in answers]
        results = [
            {
                "toolResult": {
                    "toolUseId": a.id,
                    "content": [{"text": a.result}],
                    "status": "error" if a.is_error else "success",
                }
            }
            for a in answers
        ]
        self.history += [{"role": "assistant", "content": calls}, {"role": "user", "content": results}]


APIS: Any = {"anthropic": Anthropic, "openai-chat": Chat, "openai-responses": Responses, "bedrock-converse": Converse}
