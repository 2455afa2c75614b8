"""Checks the person's answer to a form before the agent gets it."""

import json
import logging

from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError

log = logging.getLogger(__name__)


def check_form(schema: Json, values: Json) -> None:
    from jsonschema import Draft202012Validator, FormatChecker  # type: ignore[import-untyped]
    from referencing import Registry

    # With a registry of our own, a reference in the schema is never fetched.
    validator = Draft202012Validator(schema, format_checker=FormatChecker(), registry=Registry())
    try:
        error = next(validator.iter_errors(values), None)
    except Exception as fault:  # the agent's schema is broken, which must not keep the person from answering
        log.warning("A form's schema could not be applied: %r", fault)
        return
    if error is None:
        return
    if error.validator == "required" and isinstance(error.validator_value, list):
        missing = [str(name) for name in error.validator_value if name not in values]
        raise KnownError("requests.FIELD_MISSING", field=", ".join(missing))
    wanted = f"{error.validator}: {json.dumps(error.validator_value, ensure_ascii=False)}"[:300]
    raise KnownError("requests.FIELD_INVALID", field=error.path[0] if error.path else ", ".join(values), wanted=wanted)
