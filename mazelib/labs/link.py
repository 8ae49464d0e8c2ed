"""Serialisation of a lab's values for a URL fragment. docs/playground.md gives the format."""

import base64
import contextlib
import json
import zlib
from typing import Any

from mazelib.labs.controls import Control, MazeField
from mazelib.labs.draft import MAX_BYTES
from mazelib.labs.lab import Lab
from mazelib.language import gettext

VERSION = "1"
OMITTED_VALUES = {"seeds": 3}  # what a missing key means in this version, where that is not the default


def encode(lab: Lab, values: dict[str, Any]) -> str:
    """Encode every control's value in URL-safe characters."""
    data = json.dumps(lab.checked(values), default=str, separators=(",", ":"))
    return f"{VERSION}.{base64.urlsafe_b64encode(zlib.compress(data.encode(), 9)).decode().rstrip('=')}"


def decode(lab: Lab, code: str) -> dict[str, Any]:
    """Decode the values in `code`, and validate them against the controls of `lab`."""
    version, _, body = code.partition(".")
    if version != VERSION and version.isdecimal():
        raise ValueError(
            gettext(
                "It is in format {found}, and this page reads format {known}.",
                found=version[:9],
                known=VERSION,
            )
        )
    decompressor = zlib.decompressobj()
    try:
        values = json.loads(decompressor.decompress(base64.urlsafe_b64decode(body + "=="), MAX_BYTES))
    except ValueError, zlib.error, RecursionError:
        values = None
    # Only a stream that was read to its end has had its checksum verified.
    if version != VERSION or not decompressor.eof or not isinstance(values, dict):
        raise ValueError(gettext("It was cut short or changed on the way. Ask for it again."))
    for name, value in values.items():
        if name not in lab.controls:
            raise ValueError(gettext("It holds something other than a maze and its settings."))
        _validate_link_value(lab.controls[name], name, value)
    return lab.checked(OMITTED_VALUES | values)


def _validate_link_value(control: Control, name: str, value: Any) -> None:
    """Raise a `ValueError` in the current language unless `value` is valid for `control`."""
    if isinstance(control, MazeField) and isinstance(value, str):
        control.validate_value(name, value)  # a draft's errors are already translated
        return
    if not isinstance(value, dict):  # a draft's fields, which only the editor may supply
        with contextlib.suppress(ValueError):
            control.validate_value(name, value)
            return
    raise ValueError(
        gettext("Its value for “{label}” is not one that this page accepts.", label=gettext(control.label))
    )
