"""What the bridge reads from a client's requests. The shapes serve both protocol versions; other fields are ignored."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from quarterdeck.api.methods.conversations import Upload


def _absolute(path: str) -> str:
    if not Path(path).is_absolute():
        raise ValueError("must be an absolute path")
    return path


Folder = Annotated[str, AfterValidator(_absolute)]


class _Params(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Initialize(_Params):
    protocol_version: int


class New(_Params):
    cwd: Folder


class Listing(_Params):
    cwd: Folder | None = None
    cursor: Annotated[str, Field(pattern=r"^[0-9]{1,9}$")] | None = None
    archived: Literal["exclude", "include", "only"] | None = None


class Named(_Params):
    session_id: str


class _Start(_Params):
    type: Literal["start"]


class Reopen(Named):
    replay_from: _Start | None = None


class SetTitle(Named):
    title: str


class _Text(_Params):
    type: Literal["text"]
    text: str


class _Link(_Params):
    type: Literal["resource_link"]
    uri: str


class _Image(_Params):
    type: Literal["image"]
    data: str
    mime_type: str


class _Contents(_Params):
    uri: str
    text: str = ""
    blob: str | None = None
    mime_type: str | None = None


class _Resource(_Params):
    type: Literal["resource"]
    resource: _Contents


class Prompt(Named):
    prompt: list[Annotated[_Text | _Link | _Image | _Resource, Field(discriminator="type")]]
    idempotency_key: str | None = None

    def message(self) -> tuple[str, list[Upload]]:
        parts: list[str] = []
        files: list[Upload] = []
        for block in self.prompt:
            match block:
                case _Text():
                    parts.append(block.text)
                case _Link():
                    parts.append(unquote(block.uri))
                case _Image():
                    name = f"image-{len(files) + 1}.{block.mime_type.rpartition('/')[2]}"
                    files.append(Upload(name=name, media_type=block.mime_type, data=block.data))
                case _Resource(resource=_Contents(blob=str(blob), uri=uri, mime_type=kind)):
                    name = PurePosixPath(unquote(urlsplit(uri).path)).name or "file"
                    files.append(Upload(name=name, media_type=kind or "application/octet-stream", data=blob))
                case _Resource(resource=file):
                    parts.append(f'<context ref="{file.uri}">\n{file.text}\n</context>')
        return "\n".join(parts).strip(), files
