"""A fuzzer's bytes as text. Nearly every change of a byte is a syntax error, so bytes that start
with `MARK` choose a sound text and edit it by tokens and lines, which reaches the later stages."""

import re
from collections import defaultdict

from hxdsl.syntax.scallop.tokens import RESERVED, TYPE_NAMES
from hxdsl.syntax.spec.tokens import TOKEN, is_comment

MARK = b"\xff"
GAPS = [" ", "\n", "\n\n", "\t", " /* c */ ", " // c\n", "/* a\nb */"]
NUMBERS = ["0", "1", "2", "3", "255", "-1", "2147483647", "0.0", "0.5", "1e30", "1e-50", "9" * 30]
FAMILIES = [
    ["+", "-", "*", "/", "%"],
    ["<", "<=", ">", ">=", "==", "!="],
    ["and", "or", "implies", "and not", "or not"],
    ["count", "sum", "prod", "avg", "min", "max", "exists", "unique", "top<2>", "sort", "argmax"],
    ["dense", "conv", "maxpool", "avgpool", "image", "vector", "real"],
    sorted(TYPE_NAMES),
]


class Edits:
    def __init__(self, texts):
        self.texts = texts

    def seeds(self):
        plain = [text.encode() for text in self.texts]
        return plain + [MARK + bytes([number]) for number in range(len(plain))]

    def text(self, data):
        if not data.startswith(MARK) or len(data) < 2:
            return data.decode(errors="replace")
        text = self.texts[data[1] % len(self.texts)]
        for at in range(2, min(len(data) - 2, 26), 3):
            text = edited(text, *data[at : at + 3])
        return text


def edited(text, action, place, choice):
    def pick(options):
        return options[choice % len(options)]

    if action % 8 == 0:
        lines = text.split("\n")
        lines[place % len(lines)] = pick(["", "", *lines])
        return "\n".join(lines)
    tokens = [token for token in TOKEN.finditer(text) if not is_comment(token[0])]
    if action % 8 > 1:
        tokens = [token for token in tokens if kind(token)]
    if not tokens:
        return text
    token = tokens[(place + 256 * (action // 8)) % len(tokens)]
    alike = defaultdict(list, enumerate(FAMILIES, 1), number=NUMBERS, name=["_", "1"])
    for other in tokens:
        if kind(other) in ("name", "relation", "string"):
            alike[kind(other)].append(other[0])
    new = pick(GAPS) + token[0] if action % 8 == 1 else pick(alike[kind(token)])
    return text[: token.start()] + new + text[token.end() :]


def kind(token):
    word = token[0]
    for number, family in enumerate(FAMILIES, 1):
        if word in family:
            return number
    if re.match("[a-zA-Z]", word) and word not in RESERVED:
        return "relation" if token.string.startswith("(", token.end()) else "name"
    return "number" if word[0].isdigit() else "string" if word[0] == '"' else None
