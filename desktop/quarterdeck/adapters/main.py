"""`quarterdeck adapter NAME [-- COMMAND...]`."""

import sys

from quarterdeck.adapters.program import Program
from quarterdeck.domain.errors import KnownError

# The oldest release of each that has what its adapter uses.
PROGRAMS = {
    "pi": Program("pi", "Pi", ["pi"], oldest=(1, 1)),
    "deepseek": Program("deepseek", "DeepSeek Harness", ["dsh", "--profile", "acp"], oldest=(0, 2)),
    "grok": Program("grok", "Grok Build", ["grok", "agent", "--no-leader", "stdio"], oldest=(1, 0)),
}


def main(name: str, command: list[str]) -> int:
    """`command` replaces the program's usual one."""
    try:
        return _serve(name.lower(), command)
    except KnownError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _serve(name: str, command: list[str]) -> int:
    if name not in PROGRAMS:
        raise KnownError("adapters.ADAPTER_UNKNOWN", name=name, known=", ".join(PROGRAMS))
    program = PROGRAMS[name]
    if name == "pi":
        from quarterdeck.adapters.pi.agent import serve

        return serve(program, command)
    if name == "grok":
        from quarterdeck.adapters.grok import Grok

        return Grok(program.located(command)).serve()
    from quarterdeck.adapters.deepseek import DeepSeek

    return DeepSeek(program.located(command)).serve()
