import tempfile

from tests.support.window import click, until, words


async def test_the_demo_says_that_it_is_scripted_and_leaves_nothing(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    await click(driver.window, "Try the demo")
    await until(lambda: driver.bench and any(getattr(row, "task", "") == "T2" for row in driver.bench.board.cards.rows))
    assert "agent is scripted" in words(driver.window)
    assert not driver.link.projects

    await click(driver.window, "Leave the demo")
    await until(lambda: "Welcome to Quarterdeck" in words(driver.window))
    await until(lambda: not list(tmp_path.glob("quarterdeck-demo-*")))
