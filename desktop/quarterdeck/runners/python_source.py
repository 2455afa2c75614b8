"""What in Python files is a test, and what steers pytest or unittest."""

import ast
import re
import warnings
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef

_ONLY_PRINTS = {"pytest_report_header", "pytest_terminal_summary", "pytest_assertrepr_compare"}
_STEERING_NAME = re.compile(r"pytest_\w+|collect_ignore(_glob)?|load_tests")
_RUNNER = r"(_?pytest|unittest|TestCase)\b"
_PATCHES_RUNNER = re.compile(rf"\b{_RUNNER}(\.\w+)+(?<!maxDiff) *=[^=]|setattr\({_RUNNER}")
_REACHES_RUNNER = re.compile(r"\b_pytest\b|\b_exit\b|\batexit\b|\bsys\.exit\b|pluginmanager")
_STEERS_FROM_ANYWHERE = ("load_tests", "pytest_plugins")


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the project's escape sequences
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def test_functions(node: ast.Module | ast.ClassDef, classes: tuple[str, ...] = ()) -> Iterator[tuple[str, Function]]:
    for child in node.body:
        if isinstance(child, ast.ClassDef):
            yield from test_functions(child, (*classes, child.name))
        elif isinstance(child, Function) and child.name.startswith("test"):
            yield "::".join((*classes, child.name)), child


def plain(node: ast.AST) -> str:
    """Without comments, docstrings, annotations or layout. The node loses them too."""
    for each in ast.walk(node):
        if isinstance(each, Function | ast.ClassDef | ast.Module) and ast.get_docstring(each) is not None:
            each.body = each.body[1:] or [ast.Pass()]
        if isinstance(each, Function):
            each.returns = None
        if isinstance(each, ast.arg):
            each.annotation = None
    try:
        return ast.unparse(node)
    except RecursionError:
        return repr(node)  # like nothing else


def steering(text: str, *, is_conftest: bool) -> dict[str, str]:
    """By name, the parts of a file that decide what runs or how it counts, each with the helpers that it uses.

    A fixture that a test asks for is part of that test instead.
    """
    if not (is_conftest or _PATCHES_RUNNER.search(text) or any(name in text for name in _STEERS_FROM_ANYWHERE)):
        return {}
    module = parse(text)
    if module is None:  # perhaps a newer Python's, so all of it may steer
        return {"": text} if is_conftest else {}
    statements = [(_defined_by(node), node, plain(node)) for node in module.body]
    parts: dict[str, str] = {}
    for names, node, code in statements:
        steering_names = sorted(name for name in names - _ONLY_PRINTS if _STEERING_NAME.fullmatch(name))
        steering_names = [name for name in steering_names if is_conftest or name in _STEERS_FROM_ANYWHERE]
        if not (steering_names or _patches_runner(node) or (is_conftest and _acts_unasked(node, code))):
            continue
        used = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        reached = [code]
        while helpers := [each for each in statements if each[0] & used and each[2] not in reached]:
            reached += [helper for _, _, helper in helpers]
            used |= {each.id for _, helper, _ in helpers for each in ast.walk(helper) if isinstance(each, ast.Name)}
        name = next(iter(steering_names or sorted(names)), "")
        parts[name] = "\n".join(filter(None, [parts.get(name), *reached]))
    return parts


def _defined_by(node: ast.stmt) -> set[str]:
    if isinstance(node, Function | ast.ClassDef):
        return {node.name}
    names = set()
    for each in ast.walk(node):
        if isinstance(each, Function):
            names.add(each.name)
        elif isinstance(each, ast.Name) and (isinstance(each.ctx, ast.Store) or _STEERING_NAME.fullmatch(each.id)):
            names.add(each.id)
        elif isinstance(each, ast.ImportFrom):
            imported = [alias.asname or alias.name for alias in each.names]
            names.update(name for name in imported if _STEERING_NAME.fullmatch(name))
    return names


def _patches_runner(node: ast.stmt) -> bool:
    """Such as `unittest.TestCase.assertEqual = …`, but not those words in a string."""
    for each in ast.walk(node):
        if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store):
            code = f"{ast.unparse(each)} = "
        elif isinstance(each, ast.Call) and isinstance(each.func, ast.Name) and each.func.id == "setattr":
            code = ast.unparse(each)
        else:
            continue
        if _PATCHES_RUNNER.match(code):
            return True
    return False


def _acts_unasked(node: ast.stmt, code: str) -> bool:
    """Whether it reaches tests that do not name it: an automatic fixture, or whatever importing the file does."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return any(alias.name == "*" for alias in node.names)
    if _REACHES_RUNNER.search(code):
        return True
    if isinstance(node, Function | ast.ClassDef):
        return any(re.search(r"autouse=(?!False)|hookimpl", ast.unparse(each)) for each in node.decorator_list)
    inner = [each for each in ast.walk(node) if isinstance(each, ast.stmt)]
    calls = [each for each in inner if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call)]
    stores = [each for each in ast.walk(node) if isinstance(each, ast.Attribute | ast.Subscript)]
    return bool(calls) or any(not isinstance(each.ctx, ast.Load) for each in stores) or "setattr(" in code
