"""Builds the Korean site, and copies it into the English site."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml
from sphinx.application import Sphinx
from sphinx.util import logging

from mazelib.language import catalog, gettext, override_language
from mazelib.site.book import JUPYTER_BOOK
from mazelib.site.translation import anchors, theme
from mazelib.site.translation.edition import Edition, write_if_changed

RUNTIME_URL_START = re.compile(r"""(?<=["'])(?=(?:\.\./)*_static/course/)""")


def write_catalog_archive(app: Sphinx) -> None:
    """Write the library's compiled Korean catalog to `ko.zip`, which only Korean pages fetch."""
    if app.builder.format == "html":
        with zipfile.ZipFile(
            Path(app.outdir, "_static", app.config.course_directory_name, "ko.zip"), "w"
        ) as archive:
            entry = zipfile.ZipInfo(f"mazelib/language/ko/{catalog.MO_FILENAME}")
            archive.writestr(entry, catalog.compile_library_catalogs("ko"), zipfile.ZIP_DEFLATED)


def build_korean_site(app: Sphinx, error: Exception | None) -> None:
    """Build the Korean site with warnings as errors. Its failure is a warning of the English build."""
    if error or app.builder.name != "html":
        return
    source_directory, output_directory = Path(app.doctreedir, "ko"), Path(app.outdir, "ko")
    Edition(Path(app.srcdir), "ko").assemble(source_directory / "chapters")
    _copy_other_pages(app, source_directory)
    _write_settings(app, source_directory)
    shutil.rmtree(output_directory, ignore_errors=True)
    command = [sys.executable, *JUPYTER_BOOK, "build", str(source_directory), "-q", "-W", "--keep-going"]
    result = subprocess.run(command, cwd=source_directory, capture_output=True, encoding="utf-8")
    if (source_directory / "_build/html/searchindex.js").exists():  # it finished, perhaps with warnings
        _copy_site(source_directory / "_build/html", output_directory)
    if result.returncode:
        logging.getLogger(__name__).warning("the Korean edition did not build cleanly:\n%s", result.stderr)
        shutil.rmtree(source_directory)  # or the next build would skip the failed pages, and pass


def _copy_other_pages(app: Sphinx, source_directory: Path) -> None:
    """Copy the English pages outside `chapters`, with the images, includes and downloads that they use."""
    paths = {
        Path(app.srcdir, path).resolve()
        for docname in app.env.found_docs
        for path in (app.env.doc2path(docname), *app.env.dependencies.get(docname, ()))
        if not docname.startswith("chapters/")
    }
    for copy in (*source_directory.rglob("*.md"), *source_directory.rglob("*.ipynb")):
        relative_path = copy.relative_to(source_directory)
        if relative_path.parts[0] not in ("chapters", "_build") and app.srcdir / relative_path not in paths:
            copy.unlink()  # Sphinx warns about a page that the table of contents no longer lists
    for path in paths:
        if (
            path.is_file()
            and path.is_relative_to(app.srcdir)
            and not path.is_relative_to(app.srcdir / "chapters")
        ):
            write_if_changed(source_directory / path.relative_to(app.srcdir), path.read_bytes())


def _copy_site(html_directory: Path, output_directory: Path) -> None:
    """Copy the Korean site without its runtime, and point its pages at the English site's runtime."""
    shutil.copytree(html_directory, output_directory, ignore=shutil.ignore_patterns("course"))
    for page in output_directory.rglob("*.html"):
        page.write_text(RUNTIME_URL_START.sub("../", page.read_text(encoding="utf-8")), encoding="utf-8")


def _write_settings(app: Sphinx, source_directory: Path) -> None:
    config, toc = (
        yaml.safe_load(Path(app.srcdir, name).read_bytes()) for name in ("_config.yml", "_toc.yml")
    )
    with override_language("ko"):
        theme.write_sphinx_catalog(source_directory)
        config |= {"title": gettext(config["title"]), "author": gettext(config["author"])}
        for part in toc.get("parts", ()):
            part["caption"] = gettext(part["caption"])
    config["sphinx"]["config"] |= {"language": "ko", "english_anchors": anchors.collect_anchors(app.env)}
    config["sphinx"]["config"]["english_source_directory"] = str(app.srcdir)
    for name, settings in (("_config.yml", config), ("_toc.yml", toc)):
        (source_directory / name).write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
