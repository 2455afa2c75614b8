"""The window. How to build a screen:

Look     `theme().colors.muted`, `theme().color("muted")`, `theme().font("small")`; `theme().changed` says that cached
         drawing is out of date. A widget sets a property (`restyle(widget, tone="failed")`), never a stylesheet; new
         rules go in a `.qss` file in `resources/theme/`.
Icons    `icon("plus")` and `paint_icon` tint `resources/icons/plus.svg` from the tokens. To add one, copy it there from
         Lucide (the npm package `lucide-static`).
Words    Widgets take `Text`: a `str` shows as it is, while a `Tr("area.key")`, a `Phrase` or a `KnownError` follows the
         language. `bind_text(owner, owner.setToolTip, Tr(…))` does so for any setter; `language_changed()` is the
         signal for painted text. For a state or kind that the engine sent use `TrValue` or `tr_value`, and look it up
         with a default: a later engine may have more of them.
Work     `spawn(widget, coroutine)` runs until the widget is destroyed and shows a `KnownError` in the enclosing dialog,
         or as a toast. Never call `exec()`: use `await confirm(…)`, `Dialog.open()` and `Menu.popup()`.
Engine   `await link.call(Method(…))`; `link.projects` and its siblings mirror the engine (`mirror.py`).
Choices  `preferences().values.send_key`, `preferences().set(…)`, and its `changed` signal.

Everything general is exported by `quarterdeck.ui.theme` and `quarterdeck.ui.widgets`.
"""
