"""Which colour token each piece of code gets, in the transcript and in diffs alike."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_TONES = (
    ("Token.Keyword.Type", "syntax_type"),
    ("Token.Keyword", "syntax_keyword"),
    ("Token.Operator.Word", "syntax_keyword"),
    ("Token.Literal.String", "syntax_string"),
    ("Token.Literal.Number", "syntax_number"),
    ("Token.Comment", "syntax_comment"),
    ("Token.Name.Function", "syntax_function"),
    ("Token.Name.Decorator", "syntax_function"),
    ("Token.Name.Tag", "syntax_function"),
    ("Token.Name.Class", "syntax_type"),
    ("Token.Name.Builtin", "syntax_type"),
    ("Token.Name.Attribute", "syntax_type"),
)
TONES = sorted({tone for _, tone in _TONES})


@lru_cache(maxsize=256)
def lexer_for(name: str, *, is_file: bool = False) -> "Lexer | None":
    """By a language's name, or by a file's."""
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        return (get_lexer_for_filename if is_file else get_lexer_by_name)(name, stripnl=False)
    except ClassNotFound:
        return None


@lru_cache(maxsize=256)
def _tone(kind: object) -> str:
    return next((tone for prefix, tone in _TONES if str(kind).startswith(prefix)), "")


def toned(text: str, lexer: "Lexer") -> Iterator[tuple[str, str]]:
    """Pieces of the text, each after its colour token or "". The last piece ends with a newline."""
    return ((_tone(kind), piece) for kind, piece in lexer.get_tokens(text))
