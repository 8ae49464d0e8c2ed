"""Loads PO files as `gettext` translations. They are compiled in memory, so no MO file can be stale."""

import importlib
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from mazelib.language.markdown import translate_paragraphs

# Pyodide has no Babel, so the site's build compiles the catalogs and ships this file in their directory.
MO_FILENAME = "messages.mo"


def get_catalog_directory(language: str) -> Path:
    """Return the directory of the library's PO files for `language`."""
    return Path(__file__).with_name(language)


def compile_catalogs(po_paths: Iterable[Path]) -> bytes:
    """Merge PO files into the bytes of one MO file, without their fuzzy and untranslated entries."""
    from babel.messages import Catalog, mofile, pofile

    # A fixed date keeps the MO file's header, and so the built site, reproducible.
    merged, buffer = Catalog(fuzzy=False, creation_date=datetime(2027, 1, 1, tzinfo=UTC)), BytesIO()
    for path in po_paths:
        for entry in pofile.read_po(BytesIO(path.read_bytes()), abort_invalid=True):
            if entry.id and entry.string and not entry.fuzzy:
                merged.add(entry.id, entry.string, context=entry.context)
    mofile.write_mo(buffer, merged)
    return buffer.getvalue()


def compile_library_catalogs(language: str) -> bytes:
    """Compile all of the library's PO files for `language`."""
    return compile_catalogs(sorted(get_catalog_directory(language).glob("*.po")))


@cache
def load_translations(language: str) -> GNUTranslations:
    """Load the library's translations for `language`."""
    mo_path = get_catalog_directory(language) / MO_FILENAME
    if sys.platform == "emscripten" and not mo_path.exists():  # a cell on a page in another language
        importlib.import_module("vendor_files").unpack_archive(f"{language}.zip")
    return GNUTranslations(
        BytesIO(mo_path.read_bytes() if mo_path.exists() else compile_library_catalogs(language))
    )


def translate_message(message: str, language: str) -> str:
    """Translate each paragraph of `message`. A paragraph without a current translation stays English."""
    return translate_paragraphs(message, load_translations(language).gettext)
