"""`quarterdeck acp`: a project's coordinator as an ACP agent, for editors and chat bots."""

import asyncio

from quarterdeck.bridges.acp.methods import serve


def main() -> int:
    asyncio.run(serve())
    return 0
