"""Asks once over the Responses WebSocket at OPENAI_BASE_URL, and prints the type of each event."""

import os

from openai import OpenAI

with OpenAI(base_url=os.environ["OPENAI_BASE_URL"]).responses.connect() as connection:
    connection.response.create(model="test-model", input="Go")
    for event in connection:
        print(event.type)
        if event.type == "response.completed":
            break
