"""Each job, at the size of a phone."""

import base64
import json

import pytest
from playwright.async_api import expect
from PySide6.QtGui import QImage

from quarterdeck.api.methods.conversations import GetDraft
from quarterdeck.api.methods.requests import Inbox
from quarterdeck.api.methods.tasks import ListTasks, SendReview
from quarterdeck.domain.diffs import review_place
from quarterdeck.domain.web import conversation_path, project_path, request_path, review_path
from tests.support.engine import until
from tests.support.tasks import Crew, rule, writes

pytestmark = pytest.mark.timeout(600)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_requests_of_every_kind_are_answered_from_the_inbox(deck, browsers):
    await deck.add_project()
    crew = Crew(deck)
    page = await browsers.paired()
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    schema = {"properties": {"count": {"type": "integer"}, "size": {"enum": ["S", "L"]}}, "required": ["count"]}
    asks = [{"ask": f"Run {name}", "command": f"make {name}"} for name in ("one", "two")]
    await crew.start("Ask", *asks, {"elicit": "How many?", "schema": schema}, *writes({"a.txt": "a\n"}))

    await expect(page.locator(".request pre")).to_contain_text("make one")
    await page.locator(".request .primary").tap()
    await expect(page.locator(".request pre")).to_contain_text("make two")
    await page.get_by_text("Give a reason for refusing").tap()
    await page.locator("[name=reason]").fill("Use the cache")
    await page.locator("[name=refuse]").first.tap()
    await page.get_by_label("count").fill("many")
    await button(page, "Submit").tap()
    await expect(page.get_by_role("alert")).to_have_text("count must be a whole number.")
    await page.get_by_label("count").fill("3")
    await page.get_by_role("group", name="size").get_by_label("L").check()
    await button(page, "Submit").tap()
    await expect(page.locator(".request")).to_have_count(0)
    await deck.settle()
    assert deck.agent.results("ask") == ["allow", "reject"]
    assert json.loads(deck.agent.results("elicit")[0])["content"] == {"count": 3, "size": "L"}
    assert "Use the cache" in str(deck.agent.messages())

    await crew.use_tool("ask_person", text="Which colour?")
    (question,) = await deck.call(Inbox())
    await page.goto(request_path(question.id))
    await page.get_by_label("Your answer").fill("Navy")
    await button(page, "Answer").tap()
    await expect(page.get_by_text("Nothing left to answer here")).to_be_visible()
    await until(lambda: any("Navy" in each for each in deck.agent.prompts()))

    await deck.settle()
    await crew.use_tool("read_task", task="T1")
    await crew.use_tool("propose_merge", tasks=["T1"], text="It is small.")
    await page.get_by_role("link", name="Go to the inbox").tap()
    await expect(page.locator(".request .card")).to_contain_text("T1")
    await button(page, "Approve").tap()
    await crew.until("T1", lambda task: task.state == "merged")


async def test_a_reply_streams_and_is_steered_stopped_and_sent_a_photo(deck, browsers, tmp_path):
    deck.agent.configure(steering=True)
    steps = [{"say": "First half."}, {"tool": "Read a.py", "output": "the output"}, {"gate": "go"}, {"say": "Second."}]
    deck.agent.script([{"when": "begin", "steps": [*steps, {"hang": True}]}])
    project = await deck.add_project()
    page = await browsers.paired()
    await page.goto(f"{project_path(project.id)}/coordinator")
    text = page.get_by_label("Write a message")
    await text.fill("begin")
    await button(page, "Send").tap()
    await expect(page.locator(".agent-entry")).to_have_text("First half.")
    await page.get_by_text("Read a.py").tap()
    await text.fill("in navy")
    deck.agent.open_gate("go")
    await expect(page.locator(".agent-entry").last).to_have_text("Second.")
    await expect(page.get_by_text("the output")).to_be_visible()
    await expect(text).to_be_focused()

    await button(page, "Send now").tap()
    await expect(page.locator("#toast")).to_have_text("Sent into the running turn.")
    await text.fill("later")
    await page.locator("#send").tap()
    await button(page, "Take back this queued message").tap()
    await expect(text).to_have_value("later")
    await button(page, "Stop").tap()
    await expect(page.locator("#working")).to_have_count(0)

    photo = QImage(4000, 3000, QImage.Format.Format_RGB32)
    photo.fill(0x2F5FD0)
    photo.save(str(tmp_path / "IMG_1.jpg"))
    await page.locator("[type=file]").set_input_files(tmp_path / "IMG_1.jpg")
    await expect(button(page, "Remove IMG_1.jpg")).to_be_visible()
    await page.reload()
    await expect(button(page, "Remove IMG_1.jpg")).to_be_visible()
    await button(page, "Send").tap()
    await expect(page.get_by_alt_text("IMG_1.jpg")).to_have_js_property("naturalWidth", 2048)
    (image,) = await until(lambda: [b for b in deck.agent.requests("session/prompt")[-1]["prompt"] if "data" in b])
    assert QImage.fromData(base64.b64decode(image["data"])).width() == 2048


async def test_a_task_is_started_reviewed_sent_back_and_approved_at_the_commit_on_screen(deck, browsers):
    project = await deck.add_project(check="true")
    crew = Crew(deck)
    long_file = "".join(f"line {number}\n" for number in range(700))
    crew.script(
        rule("Add prices", {"gate": "go"}, *writes({"a.py": "price = 1\n", "a.py.bak": "x\n", "z.txt": long_file})),
        rule("Make it two", *writes({"a.py": "price = 2\n"})),
        rule("Make it three", *writes({"a.py": "price = 3\n"})),
    )
    page = await browsers.paired()
    await page.get_by_role("link", name="Projects").tap()
    await page.locator("main").get_by_role("link", name="shop").tap()
    await page.get_by_role("link", name="New task").tap()
    await page.get_by_label("Title").fill("Prices")
    await page.get_by_label("Brief").fill("Add prices")
    await button(page, "Start task").tap()
    await page.locator("#page.chat").get_by_role("link", name="Back").tap()
    await expect(page.locator("#lane-in_progress .card")).to_contain_text("Prices")
    deck.agent.open_gate("go")
    await deck.settle()
    await crew.use_tool("read_task", task="T1")
    await crew.use_tool("judge_task", task="T1", ready=False, text="The price is wrong.")
    await expect(page.locator("#lane-in_progress .card")).to_have_count(0)
    await page.locator(".card").tap()
    await expect(page.locator("#evidence")).to_contain_text("a.py.bak")
    await expect(page.locator("#evidence")).to_contain_text("The price is wrong.")
    await page.locator("summary", has_text="z.txt").tap()
    await button(page, "Show more (200 lines left)").tap()
    await expect(page.get_by_text("line 699")).to_be_attached()

    await page.locator(".code-line", has_text="price = 1").tap()
    await page.get_by_role("textbox", name="Comment on this line").fill("Make it two")
    await button(page, "Done").tap()
    await expect(page.locator(".file .comment")).to_contain_text("Make it two")
    await button(page, "Send 1 comment…").tap()
    await button(page, "Send to the worker").tap()
    await expect(page.locator("#page.chat")).to_contain_text("a.py:1")
    await deck.settle()
    task = await crew.get("T1")
    assert await deck.call(GetDraft(place=review_place(task.conversation))) == ""

    await page.goto(review_path(task.conversation))
    await expect(page.locator("#changes")).to_contain_text("price = 2")
    await crew.call(SendReview, task, text="Make it three")
    await deck.settle()
    await expect(page.locator("#moved")).to_be_visible()
    await expect(page.locator("#changes")).to_contain_text("price = 2")
    await expect(button(page, "Approve")).to_be_hidden()
    await page.locator("#moved a").tap()
    await expect(page.locator("#changes")).to_contain_text("price = 3")
    await button(page, "Approve").tap()
    await expect(page.locator("#page.board")).to_contain_text("Merged")
    assert (deck.repository / "a.py").read_text() == "price = 3\n"

    other = await crew.start("Unwanted", {"hang": True})
    await page.goto(review_path(other.conversation))
    await button(page, "More actions for this task").tap()
    await button(page, "Cancel task").tap()
    await crew.until(other, lambda each: each.state == "cancelled")
    assert len(await deck.call(ListTasks(project=project.id))) == 2


async def test_a_paused_project_is_continued_and_its_cost_is_read(deck, browsers):
    project = await deck.add_project(max_daily_cost=1)
    crew = Crew(deck)
    await deck.say("hello")
    await crew.start("Costly", {"usage": 1000, "cost": 1.25}, *writes({"a.txt": "a\n"}))
    page = await browsers.paired()
    await expect(button(page, "Continue")).to_be_visible()
    assert (await deck.project()).paused
    await button(page, "Continue").tap()
    await expect(button(page, "Continue")).to_have_count(0)
    assert not (await deck.project()).paused
    await page.get_by_role("link", name="Summary").tap()
    await expect(page.locator(".figures")).to_contain_text("$1.25")
    await expect(page.locator(".card", has_text="Costly")).to_be_visible()
    await page.goto(f"{project_path(project.id)}/usage")
    await expect(page.locator("tr", has_text="Costly")).to_contain_text("$1.25")


async def test_nothing_is_lost_or_doubled_when_the_connection_or_the_engine_goes(deck, browsers):
    many = [{"tool": f"Step {number}"} for number in range(45)]
    deck.agent.script([{"when": "meanwhile", "steps": [*many, {"say": "All done."}]}])
    await deck.add_project()
    chat = await deck.chat()
    page = await browsers.paired()
    await page.goto(conversation_path(chat))
    await page.evaluate("navigator.serviceWorker.ready")
    text = page.get_by_label("Write a message")

    held = []
    await page.route("**/do/send", lambda route: held.append(route))
    await text.fill("only once")
    await button(page, "Send").tap()
    (route,) = await until(lambda: held)
    copy = (
        "([body, headers]) => fetch('/do/send?copy', {method: 'POST', body, headers}).then((answer) => answer.status)"
    )
    assert await page.evaluate(copy, [route.request.post_data, route.request.headers]) == 200
    await page.context.set_offline(True)
    await route.abort()  # the engine has the message, and the phone never hears so
    await page.unroute("**/do/send")
    await expect(page.get_by_role("alert")).to_contain_text("Not sent yet")
    await expect(page.locator("#offline")).to_be_visible()
    await page.reload()
    await expect(page.locator("#offline")).to_be_visible()
    await page.context.set_offline(False)
    await expect(text).to_have_value("")
    await text.fill("half a thought")

    await page.evaluate(_SET_HIDDEN, True)
    await deck.send(chat, "meanwhile")
    await deck.restart()
    await page.evaluate(_SET_HIDDEN, False)
    await expect(page.locator(".agent-entry").last).to_have_text("All done.")
    await expect(text).to_have_value("half a thought")
    await button(page, "Show earlier").tap()
    await expect(page.locator(".bubble")).to_have_text(["only once", "meanwhile"])
    positions = await page.locator(".entry").evaluate_all("(all) => all.map((each) => Number(each.dataset.position))")
    assert positions == [entry.position for entry in await deck.entries(chat)]


# What a locked phone does to a page.
_SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""
