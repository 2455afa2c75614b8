"""Takes one program's part out of a configuration file that several share."""

import configparser
import json
import re
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any
from xml.etree import ElementTree

from quarterdeck.runners.sources import plain_source
from quarterdeck.runners.tokens import Source

_INI = (".ini", ".cfg", ".coveragerc", ".flake8")
_DEPENDENCY = re.compile(r"\w*([iI]mplementation|[cC]ompile|Only|Runtime)$|api$")
_UNPARSED = (ValueError, RecursionError, configparser.Error, ElementTree.ParseError)


def sections_of(path: str, text: str, keys: Sequence[str]) -> dict[str, str]:
    """By key, each without comments or layout. A file that does not parse counts whole."""
    try:
        if path.endswith(".xml"):
            return _xml_sections(text, keys)
        if path.endswith(_INI):
            sections = read_ini(text)
            return {name: as_text(sections[name]) for name in sections if any(fnmatchcase(name, key) for key in keys)}
        if path.endswith(".npmrc"):
            settings = dict(re.findall(r"^\s*([\w-]+)\s*=?\s*(.*?)\s*$", text, re.MULTILINE))
            return {key: settings[key] for key in keys if key in settings}
        if path.endswith((".json", ".toml", "/config")):
            data = read_data(path, text)
            found = {key: values_at(data, key.split(".")) for key in keys}
            return {key: "\n".join(map(as_text, values)) for key, values in found.items() if values}
    except _UNPARSED:
        return {"": text}
    source = Source(path, text)
    code = _statements_with(source, keys) if ".gradle" in path else _values_of(source, keys)
    return {keys[0]: code} if code else {}


def whole(path: str, text: str) -> str:
    """All of a file, without comments or layout where we know its language."""
    try:
        if path.endswith(_INI):
            return as_text(read_ini(text))
        if path.endswith((".json", ".toml")):
            return as_text(read_data(path, text))
    except _UNPARSED:
        return plain_source(path, text)
    if is_shell_script(path, text):
        lines = [line.strip() for line in text.split("\n")]
        return "\n".join(line for line in lines if line and (line.startswith("#!") or not line.startswith("#")))
    return plain_source(path, text)


def is_shell_script(path: str, text: str) -> bool:
    if text.startswith("#!"):
        return bool(re.match(r"#!.*\b(ba|z|da|k)?sh\b", text))
    return path.endswith((".sh", ".bash")) or "." not in path.rpartition("/")[2]


def read_data(path: str, text: str) -> Any:
    return json.loads(text) if path.endswith(".json") else tomllib.loads(text)


def read_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True, default_section="\0")
    parser.read_string(text)
    return {name: {key: (value or "").strip() for key, value in parser[name].items()} for name in parser.sections()}


def as_text(value: object) -> str:
    return json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False, default=str)


def values_at(data: Any, keys: Sequence[str]) -> list[Any]:
    """`*` stands for any key, and a list for each of its entries."""
    if not keys:
        return [data]
    if isinstance(data, list):
        return [value for entry in data for value in values_at(entry, keys)]
    if not isinstance(data, dict):
        return []
    return [value for key in data if keys[0] in (key, "*") for value in values_at(data[key], keys[1:])]


def _xml_sections(text: str, paths: Sequence[str]) -> dict[str, str]:
    if "<!ENTITY" in text:
        raise ValueError("entities")
    root = ElementTree.fromstring(text.strip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.text = (element.text or "").strip()
        element.tail = None
    sections = {}
    for path in paths:
        if xml := "\n".join(ElementTree.tostring(each, encoding="unicode") for each in root.findall(f".//{path}")):
            used = [each for each in root.findall(".//properties/*") if f"${{{each.tag}}}" in xml]
            name = re.sub(r"plugin\[artifactId='(.*)'\]", r"\1", path)
            sections[name] = "\n".join([xml, *(f"{each.tag}={each.text}" for each in used)])
    return sections


def values_in_code(source: Source, keys: Sequence[str]) -> list[tuple[int, int]]:
    """The first and last token of the value of each such key, in an object of JavaScript or JSON."""
    places = [index for index, token in enumerate(source.tokens) if token.text.strip("\"'") in keys]
    return [(index + 2, source.next_of(index + 2, ",", "}") - 1) for index in places if source.at(index + 1) == ":"]


def _values_of(source: Source, keys: Sequence[str]) -> str:
    return "\n".join(source.plain(first, last) for first, last in values_in_code(source, keys))


def _statements_with(source: Source, words: Sequence[str]) -> str:
    """Each line of a Gradle script that has such a word, with the block that it opens."""
    statements = []
    index = 0
    while index < len(source.tokens):
        last = index
        while last + 1 < len(source.tokens) and source.line(last + 1) == source.line(index):
            last += 1
        line = range(index, last + 1)
        found = {part for each in line for part in source.at(each).strip("\"':").split(".")}
        if found.intersection(words) and not _DEPENDENCY.match(source.at(index)):
            last = max(source.closer(each) for each in line)
            statements.append(source.plain(index, last))
        index = last + 1
    return "\n".join(statements)
