"""Source code in the languages with braces, as tokens without comments or layout."""

import math
import posixpath
import re
from bisect import bisect_right
from typing import NamedTuple

_LEXERS = {
    **dict.fromkeys((".js", ".cjs", ".mjs", ".jsx", ".json", ".jsonc"), "javascript"),
    **dict.fromkeys((".ts", ".cts", ".mts", ".tsx"), "typescript"),
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
    ".kt": "kotlin",
    ".kts": "kotlin",
    ".gradle": "groovy",
}
_SMALLEST_PASS = 10_000  # tokens, so that no short file is too tangled
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    text: str
    start: int
    is_string: bool = False


class TooTangled(Exception):
    """Reading has gone over the same tokens too often, as where nothing ever closes."""


class Source:
    """One file's tokens, with its brackets paired."""

    def __init__(self, path: str, text: str, *, passes: float = math.inf) -> None:
        """After that many `passes` over the tokens, reading them raises TooTangled."""
        self.text = text
        self.language = language_of(path)
        self.tokens = _tokenise(self.language, text) if self.language else []
        self._line_starts = [0, *(index + 1 for index, character in enumerate(text) if character == "\n")]
        self._steps_left = passes * (len(self.tokens) + _SMALLEST_PASS)
        self._closers: dict[int, int] = {}
        opened: list[int] = []
        for index, token in enumerate(self.tokens):
            if token.text in _CLOSERS:
                opened.append(index)
            elif opened and token.text == _CLOSERS[self.tokens[opened[-1]].text]:
                self._closers[opened.pop()] = index

    def at(self, index: int) -> str:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise TooTangled
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def closer(self, index: int) -> int:
        """The token that closes the bracket at `index`. Any other token closes itself."""
        return self._closers.get(index, len(self.tokens) - 1 if self.at(index) in _CLOSERS else index)

    def next_of(self, index: int, *wanted: str) -> int:
        """The first such token from `index` on that is in no further brackets, else the last token."""
        while index < len(self.tokens) - 1 and self.at(index) not in wanted:
            index = self.closer(index) + 1
        return min(index, len(self.tokens) - 1)

    def line(self, index: int) -> int:
        return bisect_right(self._line_starts, self.tokens[index].start)

    def end(self, index: int) -> int:
        return self.tokens[index].start + len(self.tokens[index].text)

    def plain(self, first: int = 0, last: int | None = None) -> str:
        """What is left of these tokens when a formatter's choices are taken out."""
        words = []
        for index in range(first, len(self.tokens) if last is None else last + 1):
            token = self.tokens[index]
            self._steps_left -= 1
            if token.text == ";" or (token.text == "," and self.at(index + 1) in _CLOSERS.values()):
                continue
            words.append(f'"{token.text[1:-1]}"' if token.text[0] == "'" and token.is_string else token.text)
        return " ".join(words)


def language_of(path: str) -> str | None:
    return _LEXERS.get(posixpath.splitext(path)[1])


def _tokenise(language: str, text: str) -> list[Token]:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, String, is_token_subtype

    tokens: list[Token] = []
    for start, kind, word in get_lexer_by_name(language).get_tokens_unprocessed(text + "\n"):
        is_comment = is_token_subtype(kind, Comment) and not is_token_subtype(kind, Comment.Preproc)
        if is_comment or is_token_subtype(kind, String.Doc):
            continue
        if is_token_subtype(kind, String):
            last = tokens[-1] if tokens else None
            if last and last.is_string and last.start + len(last.text) == start:
                tokens[-1] = Token(last.text + word, last.start, True)
            elif word:
                tokens.append(Token(word, start, True))
        elif kind is Comment.Preproc or not set(word).isdisjoint("()[]{}"):  # such as Rust's `#[` or `cfg(test)`
            tokens += [Token(piece[0], start + piece.start()) for piece in re.finditer(r"\w+|\S", word)]
        elif word.strip():
            tokens.append(Token(word.strip(), start + len(word) - len(word.lstrip())))
    return tokens
