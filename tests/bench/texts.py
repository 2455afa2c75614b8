"""What the agents say: seeded, and mixed like real answers."""

import random
from itertools import accumulate

_SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
_chance = random.Random(1)
WORDS = list(dict.fromkeys("".join(_chance.choices(_SYLLABLES, k=_chance.randint(1, 4))) for _ in range(8000)))
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def sentence(chance, words=12):
    return " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=words)).capitalize() + "."


def section(chance):
    name = chance.choice(WORDS)
    return (
        f"## {sentence(chance, 3)}\n\n{sentence(chance, 30)} See `{name}.py` and **{sentence(chance, 3)}**"
        " 请修复问题。\n\n"
        f"- {sentence(chance)}\n- {sentence(chance)}\n\n"
        f"```python\ndef {name}(cart):\n    return sum(item.price for item in cart) + {chance.randrange(99)}\n```\n\n"
        f"| TaskContext | Result |\n|---|---|\n| {name} | {sentence(chance, 4)} |\n\n"
    )


def markdown(size):
    chance, text = random.Random(2), ""
    while len(text) < size:
        text += section(chance)
    return text[:size]


def streamed(text, piece, pause):
    """Steps that send `text` in chunks which fall anywhere, as a model's do."""
    steps = []
    for start in range(0, len(text), piece):
        content = {"type": "text", "text": text[start : start + piece]}
        steps += [{"update": {"sessionUpdate": "agent_message_chunk", "content": content}}, {"sleep": pause}]
    return steps


def delegation(count):
    """Rules by which a coordinator starts `count` tasks at "Delegate", and each worker writes a file."""
    tasks = [{"title": f"Part {number} of ${{unique}}", "brief": "Write your part."} for number in range(count)]
    work = [{"write": "${unique}.md", "text": "Done\n"}, {"say": markdown(1500)}]
    start = [{"mcp": "start_tasks", "arguments": {"tasks": tasks}}, {"say": markdown(1500)}]
    return [
        {"match": r"Delegate\s*$", "coordinator": True, "steps": start},
        {"when": "Write your part.", "coordinator": False, "steps": work},
    ]
