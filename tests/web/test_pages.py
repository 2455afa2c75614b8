"""Pages and forms over HTTP. tests/slow/web does the same jobs in a browser."""

import re

from quarterdeck.api.methods.requests import Inbox
from quarterdeck.text.assets import asset
from quarterdeck.web import files
from quarterdeck.web.pages import PAGES
from tests.project.test_locales import AREAS, entries
from tests.support.engine import until
from tests.support.tasks import Crew

MARKUP = '<img src=x onerror="alert(1)">'


async def test_every_page_shows_text_as_text_and_a_repeated_form_counts_once(deck, site):
    project = await deck.add_project()
    crew = Crew(deck)
    task = await crew.finish(MARKUP, {"<b>.py": f"x = '{MARKUP}'\n"})
    crew.script({"when": "hello", "steps": [{"say": f"{MARKUP}\n\n```html\n{MARKUP}\n```"}, {"elicit": MARKUP}]})
    await site.pair(MARKUP)
    message = {"id": "one", "project": project.id, "agent": "scripted", "text": f"hello {MARKUP}"}
    assert [(await site.post("send", **message))[0] for _ in range(2)] == [200, 200]
    (request,) = await until(lambda: deck.call(Inbox()))
    assert len(await deck.entries(request.conversation, "user")) == 1
    assert (await deck.conversation(request.conversation)).queued == []

    shown = ""
    for path in PAGES:
        address = path.format(project=project.id, conversation=task.conversation, request=request.id)
        for language in ("en", "zh-CN"):
            page = await site.page(address, headers={"Accept-Language": language})
            assert f'lang="{language}"' in page and 'class="problem"' not in page, address
            shown += page
    async with site.stream(f"/c/{request.conversation}") as receive:
        shown += str([await receive(), await receive()])
    assert "&lt;img src=x" in shown and "&lt;b&gt;.py" in shown and "收件箱" in shown
    assert "<img src=x" not in shown and "<b>.py" not in shown
    assert 'class="problem"' in await site.page("/c/nowhere")

    names = {"project": project.id, "task": task.id}
    assert (await site.post("approve", **names))[1]["code"] == "BAD_REQUEST"
    assert (await site.post("approve", commit=task.evidence.base_commit, **names))[0] == 400
    assert not (await crew.get(task)).approved
    assert (await site.post("approve", commit=task.evidence.commit, **names))[0] == 200
    await crew.until(task, lambda each: each.state == "merged")


def test_templates_name_only_sentences_and_icons_that_exist():
    source = "".join(path.read_text(encoding="utf-8") for path in asset("resources/web/templates").iterdir())
    known = {f"{area}.{key}" for area in AREAS for key in entries("en", area)}
    named = set(re.findall(rf"""["']((?:{"|".join(AREAS)})\.\w*[a-z])["'](?! %}})""", source))
    assert len(named) > 100 and named - known == set()
    icons = set(re.findall(r'(?:icon|empty|fold)\("([a-z0-9-]+)"', source))
    assert len(icons) > 20 and icons - {path.stem for path in asset("resources/icons").iterdir()} == set()


def test_the_service_worker_keeps_every_script_and_style():
    worker = asset("resources/web/static/sw.js").read_text()
    needed = [name for name in files.names() if name.endswith((".js", ".css")) and name != "sw.js"]
    assert [name for name in needed if f'"/{name}"' not in worker and f'"{name[:-3]}"' not in worker] == []
