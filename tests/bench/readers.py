"""The readers of other people's text, at their limits and on the text that suits them worst, under a cap."""

import asyncio
from functools import partial

from quarterdeck.domain.commit_messages import drafted_in
from quarterdeck.domain.output_filters import without_filters
from quarterdeck.domain.shell_writes import writes_of
from quarterdeck.engine.triggers.mrkdwn import to_mrkdwn
from quarterdeck.present.colours import coloured_runs
from quarterdeck.present.paths import with_path_links
from quarterdeck.runners import embedded
from quarterdeck.runners.definition import read_definition
from quarterdeck.runners.sections import sections_of
from quarterdeck.runners.sources import tests_in
from tests.properties import texts
from tests.properties.test_reports import FORMATS
from tests.properties.test_sources import LANGUAGES, Files


def _definition(name, command, text):
    asyncio.run(read_definition(Files({name: text}), command, ""))


READERS = {
    **{path: (partial(tests_in, path), pieces) for path, pieces in LANGUAGES.items()},
    **{name: (read, pieces) for name, (_, read, pieces) in FORMATS.items()},
    **{path: (partial(sections_of, path, keys=["test"]), texts.SETTINGS) for path in (".npmrc", "a.ini", "a.gradle")},
    "Rust's examples": (partial(embedded.has_other_tests, "a.rs", ""), texts.RUST),
    "Makefile": (partial(_definition, "Makefile", "make test"), texts.MAKE),
    "script": (partial(_definition, "run", "./run"), texts.SHELL),
    "command": (lambda text: (writes_of(text, "/shop", "/home"), without_filters(text)), texts.SHELL),
    "commit message": (drafted_in, texts.PROSE),
    "Slack": (to_mrkdwn, texts.PROSE),
    "paths": (with_path_links, texts.PROSE),
    "colours": (coloured_runs, texts.TERMINAL),
}
