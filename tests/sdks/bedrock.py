"""Usage: bedrock.py REGION MODEL... Calls each of Bedrock's four operations with boto3 for each model, at the endpoint
that the environment names, and prints `ok` or the first error for each model."""

import os
import sys

import boto3
from botocore.exceptions import ClientError

if __name__ == "__main__":
    assert "//127.0.0.1:" in os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"]
    client = boto3.client("bedrock-runtime", region_name=sys.argv[1])
    messages = [{"role": "user", "content": [{"text": "東京"}]}]
    body = '{"max_tokens": 100, "messages": [{"role": "user", "content": "Go"}]}'
    for model in sys.argv[2:]:
        try:
            client.converse(modelId=model, messages=messages)
            list(client.converse_stream(modelId=model, messages=messages)["stream"])
            client.invoke_model(modelId=model, body=body)["body"].read()
            list(client.invoke_model_with_response_stream(modelId=model, body=body)["body"])
            print("ok")
        except ClientError as error:
            print(error)
