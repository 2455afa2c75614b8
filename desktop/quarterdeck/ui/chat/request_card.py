"""A permission request, a form or a question, answered in place."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.requests import Answer
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.requests import Option, Request
from quarterdeck.present.plain_text import is_safe_link, one_line, visible
from quarterdeck.present.requests import choices_of, request_heading, request_words
from quarterdeck.ui.chat.editors import GrowingEdit
from quarterdeck.ui.chat.flow import Flow
from quarterdeck.ui.chat.forms import SchemaForm
from quarterdeck.ui.chat.verbatim import VerbatimView
from quarterdeck.ui.external_programs import open_link
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    Callback,
    ElidedLabel,
    IconLabel,
    Label,
    Surface,
    Text,
    Tr,
    column,
    row,
    spawn,
)

_KEYS = "123456789"


class RequestCard(Surface):
    """While the card or one of its buttons has the focus, the digits press the buttons."""

    answered = Signal(object)  # Request

    def __init__(self, link: EngineLink, request: Request) -> None:
        self._body = column(spacing=10, margins=(14, 12))
        super().__init__("card", self._body)
        self._link = link
        self.request = request
        self._answering = False
        self.buttons: list[Button] = []
        self.form: SchemaForm | None = None
        self.reply: GrowingEdit | None = None
        self.reason: GrowingEdit | None = None
        self.banner = Banner()
        self.setObjectName("request")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setAccessibleName(one_line(request.title))

        icon = "shield" if request.kind == "permission" else "message-circle-question-mark"
        self._hint = ElidedLabel("", "small", "muted")
        self._hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        kind = Label(request_heading(request), "section", "warning")
        self._body.addLayout(row(IconLabel(icon, "warning", 14), kind, self._hint, spacing=6, grow=self._hint))
        title, details = request_words(request)
        if title:
            self._body.addWidget(Label(title, wrap=True, selectable=True))
        if any(edit.hunks for edit in request.edits):
            self._show_edits()
        elif details:
            self._show_verbatim(details)
        if request.kind == "form":
            self._offer_form()
        elif request.kind == "question":
            self._offer_reply()
        else:
            self._offer_options()
        self._body.addWidget(self.banner)
        self._body.addLayout(Flow(*self.buttons))
        if request.options:
            self._offer_reason()
            self._hint.set_text(Tr("chat.option_keys", count=min(len(self.buttons), len(_KEYS))))

    def follow_in_tab_order(self, widget: QWidget) -> None:
        for part in (self, *self.findChildren(QWidget)):
            if part.focusPolicy().value & Qt.FocusPolicy.TabFocus.value and part.window() is self.window():
                QWidget.setTabOrder(widget, part)
                widget = part

    def _show_edits(self) -> None:
        edits = self.request.edits
        for edit in edits:
            if len(edits) > 1 or not self.request.title.endswith(f" {edit.path}"):
                self._body.addWidget(Label(visible(edit.path), "small", "muted", wrap=True, selectable=True))
            lines = ["⋯" if line.startswith("@@") else line for line in visible(edit.hunks).splitlines()]
            self._show_verbatim("\n".join(lines).removeprefix("⋯\n"), is_patch=True)

    def _show_verbatim(self, text: str, *, is_patch: bool = False) -> None:
        view = VerbatimView(text, is_patch=is_patch)
        self._body.addWidget(Surface("well", column(view, margins=(4, 0))))

    def _add_button(self, text: Text, action: Callback, *, primary: bool = False) -> None:
        self.buttons.append(Button(text, "primary" if primary else "default", on_click=action))

    def _offer_options(self) -> None:
        for choice in choices_of(self.request):
            if choice.hint:
                self._add_button(choice.text, partial(self._answer, option=choice.option.id, always=True))
                self._body.addWidget(Label(choice.hint, "small", "muted", wrap=True))
            else:
                self._add_button(choice.text, partial(self._choose, choice.option), primary=choice.is_primary)

    def _offer_reason(self) -> None:
        refusal = next((option for option in self.request.options if option.kind == "reject_once"), None)
        if refusal:
            self.reason = GrowingEdit(Tr("chat.refusal_reason"), lines=4, bare=False)
            self.reason.submitted.connect(partial(self._refuse_with_reason, refusal))
            self._body.addWidget(self.reason)

    def _typed_reason(self) -> str:
        return self.reason.toPlainText().strip() if self.reason else ""

    def _refuse_with_reason(self, refusal: Option) -> None:
        if self._typed_reason():
            self._choose(refusal)

    def _choose(self, option: Option) -> None:
        reason = self._typed_reason() if option.kind.startswith("reject") else ""
        self._answer(option=option.id, reason=reason or None)

    def _offer_form(self) -> None:
        if url := self.request.url:
            self._show_verbatim(visible(url))
            if is_safe_link(url):
                self._add_button(Tr("chat.open_in_browser"), partial(self._open_page, url), primary=True)
        else:
            self.form = SchemaForm(self.request.form or {})
            self.form.submitted.connect(self._submit_form)
            self._body.addWidget(self.form)
            self._add_button(Tr("chat.submit"), self._submit_form, primary=True)
        self._add_button(Tr("chat.decline"), self._answer)

    def _offer_reply(self) -> None:
        if self.request.options:  # such as a proposed trigger
            self._offer_options()
            return
        self.reply = GrowingEdit(Tr("chat.your_answer"), lines=8, bare=False)
        self.reply.submitted.connect(self._submit_reply)
        self._body.addWidget(self.reply)
        self.setFocusProxy(self.reply)
        self._add_button(Tr("chat.answer"), self._submit_reply, primary=True)

    def _open_page(self, url: str) -> None:
        open_link(url)
        self._answer(values={})

    def _submit_form(self) -> None:
        try:
            self._answer(values=self.form.values() if self.form else {})
        except KnownError as error:
            self.show_error(error)

    def _submit_reply(self) -> None:
        if self.reply and (text := self.reply.toPlainText().strip()):
            self._answer(text=text)

    def _answer(self, **answer: Any) -> None:
        async def send() -> None:
            try:
                self.answered.emit(await self._link.call(Answer(request=self.request.id, **answer)))
            except KnownError:
                self._answering = False
                raise

        if not self._answering:
            self._answering = True
            self.banner.hide()
            spawn(self, send())

    def show_error(self, error: Text) -> None:
        self.banner.show_error(error)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = dict(zip(_KEYS, self.buttons, strict=False)) if self.request.options else {}
        if (button := keys.get(event.text())) and not event.isAutoRepeat():  # a held key must not answer the next one
            button.click()
        else:
            super().keyPressEvent(event)
