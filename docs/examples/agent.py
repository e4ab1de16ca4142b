"""A coding agent for the working directory, on Python's standard library and filewright's JSON-RPC.

It asks before each change, and /rewind takes the last turn back.
Usage: ANTHROPIC_API_KEY=… python3 agent.py
"""

import itertools
import json
import os
import re
import subprocess
import sys
import urllib.request
import uuid

command = ["filewright", "serve", "--approve", "--enable", "shell", "--style", "plain"]
server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
ids = itertools.count()


def show(text):
    # A control character could hide a part of a diff.
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text), flush=True)


def approve(change):
    for file in change["files"]:
        about = {name: value for name, value in file.items() if name not in ("before", "after", "diff")}
        show(f"{json.dumps(about)}\n{file['diff']}")
    if "command" in change:
        show(f"In {change['cwd']}: {change['command']}")
    show("Type y to allow this, or say why not.")
    answer = sys.stdin.readline().strip()
    return {"approved": answer == "y", "reason": answer}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)


def call(method, **params):
    """Sends one request, and answers the server's own requests until the reply comes."""
    send(id=next(ids), method=method, params=params)
    for message in map(json.loads, server.stdout):
        if message.get("method") == "approve_change":
            send(id=message["id"], result=approve(message["params"]))
        elif "error" in message:
            sys.exit(message["error"]["message"])
        elif "result" in message:
            return message["result"]
    sys.exit("filewright has exited.")


definitions = call("tool_definitions", format="anthropic")
messages, turns, session = [], [], str(uuid.uuid4())


def ask_model():
    url = os.environ.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com") + "/v1/messages"
    key, model = os.environ["ANTHROPIC_API_KEY"], os.environ.get("MODEL", "claude-sonnet-5-6")
    headers = {"x-api-key": key, "anthropic-version": "2023-06-01", "content-type": "application/json"}
    body = {"model": model, "max_tokens": 16000, "messages": messages}
    body.update(system=definitions["instructions"], tools=definitions["tools"])
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)["content"]


def result_of(use):
    run = call("run_tool", name=use["name"], arguments=use["input"], session=session)
    sources = [{"type": "base64", "media_type": image["mime_type"], "data": image["data"]} for image in run["images"]]
    content = [{"type": "text", "text": run["text"]}, *({"type": "image", "source": source} for source in sources)]
    return {"type": "tool_result", "tool_use_id": use["id"], "is_error": run["is_error"], "content": content}


def take_turn(prompt):
    turns.append((call("changes", action="checkpoint", label=prompt)["step"], len(messages)))
    content = prompt
    while content:
        messages.append({"role": "user", "content": content})
        reply = ask_model()
        if reply:
            messages.append({"role": "assistant", "content": reply})
        for block in reply:
            if block["type"] == "text":
                show(block["text"])
        content = [result_of(block) for block in reply if block["type"] == "tool_use"]


def rewind():
    global session
    step, start = turns[-1]
    run = call("run_tool", name="changes", arguments={"action": "undo", "since": step, "who": "agents"})
    show(run["text"])
    if not run["is_error"] or run["result"]["code"] == "nothing_to_undo":
        del messages[start:], turns[-1]
        # The model forgets what it read in that turn, so the server must too.
        session = str(uuid.uuid4())


show("Type a task, or /rewind.")
for line in map(str.strip, sys.stdin):
    try:
        if line == "/rewind" and turns:
            rewind()
        elif line not in ("", "/rewind"):
            take_turn(line)
    except OSError as error:
        show(str(error))
server.stdin.close()
server.wait()
