"""Search."""

from quarterdeck.cli.commands.board import SHORT_ID
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import blocks, styled
from quarterdeck.text.i18n import tr


def _hits(hits: Json) -> str:
    def hit(each: Json) -> str:
        place = styled(f"{each['conversation'][:SHORT_ID]} #{each['position']}", "code")
        return f"{place}  {styled(each['title'], 'bold')}\n  {' '.join(each['text'].split())}"

    return blocks(*map(hit, hits)) or tr("cli_chat.no_hits")


@command("search TEXT [--project PROJECT] [--chat ID] [--limit N]", "cli_chat.search", show=_hits)
def search(cli: Cli, text: str, project: str | None, chat: str | None, limit: int | None) -> Json:
    cli.unsent = None
    return cli.call("search", text=text, project=project, conversation=chat, limit=50 if limit is None else limit)
