"""Asks once over the Responses WebSocket at OPENAI_BASE_URL, and prints the type of each event.

It kills itself at an event whose type is among its arguments.
"""

import os
import signal
import sys

from openai import OpenAI

with OpenAI(base_url=os.environ["OPENAI_BASE_URL"]).responses.connect() as connection:
    connection.response.create(model="test-model", input="Go")
    for event in connection:
        print(event.type)
        if event.type in sys.argv[1:]:
            os.kill(os.getpid(), signal.SIGKILL)
        if event.type == "response.completed":
            break
