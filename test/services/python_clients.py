"""Asks in each way named on the command line, and prints the text, or the class of the error, as JSON."""

import json
import sys

import anthropic
import openai

claude = anthropic.Anthropic()
gpt = openai.OpenAI()
MESSAGES = [{"role": "user", "content": "Say hello."}]
FOR_CLAUDE = {"model": "smart", "max_tokens": 100, "messages": MESSAGES}


def messages():
    return claude.messages.create(**FOR_CLAUDE).content[0].text


def messages_stream():
    with claude.messages.stream(**FOR_CLAUDE) as stream:
        return "".join(stream.text_stream)


def chat():
    return gpt.chat.completions.create(model="smart", messages=MESSAGES).choices[0].message.content


def chat_stream():
    chunks = gpt.chat.completions.create(model="smart", messages=MESSAGES, stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def responses():
    return gpt.responses.create(model="smart", input="Say hello.").output_text


def responses_stream():
    events = gpt.responses.create(model="smart", input="Say hello.", stream=True)
    return "".join(event.delta for event in events if event.type == "response.output_text.delta")


def models():
    return [[model.id for model in client.models.list()] for client in (claude, gpt)]


def outcome(way):
    try:
        return globals()[way]()
    except Exception as error:
        return {"raised": type(error).__name__}


print(json.dumps([outcome(way) for way in sys.argv[1:]]))
