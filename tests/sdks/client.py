"""Usage: client.py DIALECT URL... Streams one reply from each URL with the vendor's own SDK, and prints a line of
JSON for each: the events that it saw, what it made of them, and the error that it raised. With an empty URL, the SDK
goes by its own variable."""

import json
import os
import sys
from collections.abc import Iterator
from typing import Any

KEY = os.environ["TEST_KEY"]
VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "bedrock": "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    "gemini": "GOOGLE_GEMINI_BASE_URL",
    "ollama": "OLLAMA_HOST",
    "openai": "OPENAI_BASE_URL",
}
MESSAGES: Any = [{"role": "user", "content": "Go"}]


def anthropic_events(url: str) -> Iterator[Any]:
    import anthropic

    client = anthropic.Anthropic(base_url=url or None, api_key=KEY, max_retries=0)
    with client.messages.stream(model="test-model", max_tokens=100, messages=MESSAGES) as stream:
        yield from (event.to_dict(warnings=False) for event in stream)
        yield stream.get_final_message().to_dict(warnings=False)


def openai_events(url: str, dialect: str) -> Iterator[Any]:
    import openai

    client = openai.OpenAI(base_url=f"{url}/v1" if url else None, api_key=KEY, max_retries=0)
    if dialect == "openai-chat":
        stream = client.chat.completions.create(model="test-model", messages=MESSAGES, stream=True)
    else:
        stream = client.responses.create(model="test-model", input="Go", stream=True)
    yield from (event.to_dict(warnings=False) for event in stream)


def bedrock_events(url: str, dialect: str) -> Iterator[Any]:
    import boto3
    from botocore.config import Config

    config = Config(retries={"total_max_attempts": 1})
    client = boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url=url or None, config=config)
    if dialect == "bedrock-converse":
        messages = [{"role": "user", "content": [{"text": "Go"}]}]
        yield from client.converse_stream(modelId="us.test-model:0", messages=messages)["stream"]
    else:
        body = json.dumps({"max_tokens": 100, "messages": MESSAGES})
        answer = client.invoke_model_with_response_stream(modelId="us.test-model:0", body=body)
        yield from (json.loads(event["chunk"]["bytes"]) for event in answer["body"])


def gemini_events(url: str) -> Iterator[Any]:
    from google import genai

    client = genai.Client(api_key=KEY, http_options={"base_url": url or None, "retry_options": {"attempts": 1}})
    for chunk in client.models.generate_content_stream(model="test-model", contents="Go"):
        yield chunk.model_dump(mode="json", exclude_none=True, exclude={"sdk_http_response"})


def ollama_events(url: str) -> Iterator[Any]:
    import ollama

    client = ollama.Client(host=url or None, headers={"authorization": f"Bearer {KEY}"})
    yield from (chunk.model_dump() for chunk in client.chat(model="test-model", messages=MESSAGES, stream=True))


def read(dialect: str, url: str) -> dict[str, Any]:
    assert "//127.0.0.1:" in (url or os.environ[VARIABLES[dialect.split("-")[0]]])
    seen: list[Any] = []
    try:
        if dialect == "anthropic":
            seen.extend(anthropic_events(url))
        elif dialect == "gemini":
            seen.extend(gemini_events(url))
        elif dialect == "ollama":
            seen.extend(ollama_events(url))
        else:
            seen.extend((openai_events if dialect.startswith("openai") else bedrock_events)(url, dialect))
    except Exception as error:
        return {"seen": seen, "error": f"{error!r} from {error.__cause__!r}".replace(url.removeprefix("http://"), "")}
    return {"seen": seen, "error": None}


if __name__ == "__main__":
    for address in sys.argv[2:]:
        print(json.dumps(read(sys.argv[1], address)))
