"""No message ends `regraft lsp`, whatever a client sends."""

import json
import random
import re

from tests.support import ROOT, regraft

URI = "untitled:1"


def framed(message):
    content = message if isinstance(message, bytes) else json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(content), content)


def request(number, method, params=None):
    return framed({"jsonrpc": "2.0", "id": number, "method": method, "params": params})


def note(method, params=None):
    return framed({"jsonrpc": "2.0", "method": method, "params": params})


def opening(text):
    return note("textDocument/didOpen", {"textDocument": {"uri": URI, "version": 1, "text": text}})


def replies_to(*messages):
    """What the server sends between starting and a shutdown that it must live to see."""
    stream = [request("first", "initialize", {}), *messages, request("last", "shutdown")]
    output = regraft("lsp", input=b"".join([*stream, note("exit")]), text=False).stdout
    replies = [json.loads(part) for part in re.split(rb"Content-Length: \d+\r\n\r\n", output)[1:]]
    assert (replies[0]["id"], replies[-1]["id"]) == ("first", "last")
    return replies[1:-1]


def test_wrong_messages_get_the_protocols_errors():
    replies = replies_to(
        framed(b"{not json"),
        framed(b'"\xff"'),
        framed(b"[" * 100_000 + b"]" * 100_000),
        framed({"id": 1}),
        request(2, "no/such"),
        request(3, "textDocument/hover", {"textDocument": 7}),
        request(4, "textDocument/hover", {"textDocument": {"uri": "file:///closed.graft"}}),
        request(5, "initialize", {}),
        note("$/unknown"),
        b"Content-Length: many\r\n\r\nstray text",
    )
    codes = [reply["error"]["code"] for reply in replies]
    assert codes == [-32700, -32700, -32600, -32600, -32601, -32602, -32803, -32600]


def test_half_a_surrogate_pair_is_one_character():
    [reply] = replies_to(opening('fn f() = ["\ud83d", "\ude00😀", r"\\ud83d", zz]'))
    [diagnostic] = reply["params"]["diagnostics"]
    assert diagnostic["message"] == "unknown name 'zz'"
    assert diagnostic["range"]["start"] == {"line": 0, "character": 33}


def test_exit_without_shutdown_is_status_1():
    done = regraft("lsp", input=request(1, "shutdown") + note("exit"), text=False, status=1)
    assert b"-32002" in done.stdout


def test_every_request_is_answered_anywhere_in_a_damaged_file():
    choose = random.Random(0)
    whole = (ROOT / "rules/onnx/casts.graft").read_text()
    methods = ["completion", "hover", "definition", "documentSymbol", "formatting"]
    messages = []
    for number in range(60):
        cut = choose.randrange(len(whole))
        text = whole[:cut] + choose.choice(['f"{', "'''", ")", "::", "\0", "𝄞", "\r", " . "])
        position = {"line": text.count("\n"), "character": choose.choice([0, 5, 20, 10**6])}
        params = {"textDocument": {"uri": URI}, "position": position}
        messages.append(opening(text + choose.choice(["", whole[cut + 9 :]])))
        messages.append(request(number, "textDocument/" + methods[number % 5], params))
    answered = [reply["id"] for reply in replies_to(*messages) if "result" in reply]
    assert answered == list(range(60))
