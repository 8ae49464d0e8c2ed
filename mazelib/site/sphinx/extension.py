"""The Sphinx extension: it turns stored lab outputs into live labs, and adds what they need to the site.

The course's scripts and library go into one directory, and the bundled libraries into another. Each is
named by a digest of its contents, so a browser can never pair a cached old library with a new page.
"""

import html
import json
import re
import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import chardet
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ExtensionError

from mazelib import labs
from mazelib.language import gettext
from mazelib.site import library, vendor
from mazelib.site.sphinx import cells, exercises, reading
from mazelib.site.sphinx.templates import render_template

SITE_DIRECTORY = Path(__file__).parents[1]
PACKAGE_DIRECTORY = SITE_DIRECTORY.parent
STATIC_DIRECTORY = SITE_DIRECTORY / "static"
STORED_LAB_PATTERN = re.compile(r'<maze-lab name="([a-z0-9-]+)"( data-lazy)?>.*?</maze-lab>')
EARLY_SCRIPTS = ("runtime.js", "start.js")  # theme/layout.html puts them ahead of the style sheets
MATHJAX_CONFIG = {
    "loader": {"paths": {"fonts": "[mathjax]/fonts"}},
    # Screen readers get MathML. Speech text, which MathJax's menu offers, would delay Python's start.
    "options": {
        "menuOptions": {
            "settings": {"assistiveMml": True, "enrich": False, "speech": False, "braille": False}
        }
    },
}


def setup(app: Sphinx) -> dict[str, Any]:
    """Register with Sphinx. A change to the digests makes it rebuild every page."""
    app.add_config_value("course_directory_name", "", "env")
    app.add_config_value("vendor_directory_name", "", "env")
    app.connect("config-inited", _set_config_values)
    app.connect("builder-inited", _copy_static_files)
    app.connect("doctree-read", _expand_labs)
    app.connect("doctree-resolved", _add_download_link)
    app.connect("html-page-context", _add_scripts)
    exercises.connect_handlers(app)
    cells.connect_handlers(app)
    reading.connect_handlers(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def _write_archive(path: Path, root: Path, files: Iterable[Path]) -> None:
    """Write a reproducible zip file whose entries are named relative to `root`."""
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            entry = zipfile.ZipInfo(file.relative_to(root).as_posix())
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)


def _set_config_values(app: Sphinx, config: Config) -> None:
    try:
        config.vendor_directory_name = f"course/vendor-{vendor.ensure_cache().name}"
    except vendor.BuildError as error:
        raise ExtensionError(str(error)) from None
    catalogs = PACKAGE_DIRECTORY.glob("language/*/*.po")
    sources = [
        *library.list_files().values(),
        *vendor.list_input_files(),  # they fix the format of the bytecode
        *catalogs,
        *STATIC_DIRECTORY.iterdir(),
        *SITE_DIRECTORY.rglob("*.html"),
    ]
    config.course_directory_name = f"course/{vendor.compute_digest(sources)}"
    config.mathjax_path = f"{config.vendor_directory_name}/mathjax/tex-chtml.js"
    config.mathjax3_config = MATHJAX_CONFIG  # Sphinx's name for `window.MathJax`


def _copy_static_files(app: Sphinx) -> None:
    if app.builder.format != "html":
        return
    output_directory = Path(app.outdir, "_static")
    course_directory = output_directory / app.config.course_directory_name
    vendor_directory = output_directory / app.config.vendor_directory_name
    for stale_directory in set(output_directory.glob("course/*")) - {course_directory, vendor_directory}:
        shutil.rmtree(stale_directory)
    shutil.copytree(vendor.ensure_cache() / "site", vendor_directory, dirs_exist_ok=True)
    shutil.copytree(STATIC_DIRECTORY, course_directory, dirs_exist_ok=True)
    if app.config.language == "en":  # a translated site uses the English site's runtime
        library.ensure_archive(course_directory)
    chardet_directory = Path(chardet.__file__).parent
    chardet_files = sorted(path for path in chardet_directory.rglob("*") if path.suffix in (".py", ".bin"))
    _write_archive(course_directory / "chardet.zip", chardet_directory.parent, chardet_files)
    app.add_css_file(f"{app.config.course_directory_name}/course.css", priority=900)


def _expand_labs(app: Sphinx, doctree: nodes.document) -> None:
    """Give each lab its controls and its first picture, so that it shows before any script runs."""

    def render_lab(match: re.Match[str]) -> str:
        lab, is_lazy = labs.get(match[1]), bool(match[2])
        picture = lab()
        charts = json.dumps(picture.panels, allow_nan=False)
        svg_json = vendor.run_command(
            "node", "render.mjs", STATIC_DIRECTORY / "chart.js", cwd=vendor.ensure_cache(), stdin=charts
        )
        doctree["maze_scripts"] = ("runtime.js", *(() if is_lazy else ("start.js",)), "chart.js", "lab.js")
        doctree["maze_scripts"] += ("editor.js", "playground.js") if lab.name == "playground" else ()
        return render_template(
            "lab.html",
            lab=lab,
            is_lazy=is_lazy,
            id=f"lab{app.env.new_serialno('lab')}",
            pictures=json.loads(svg_json),
            structures=json.dumps([panel | {"datasets": {}} for panel in picture.panels]),
            summary=picture.summary,
        )

    for node in doctree.findall(nodes.raw):
        node[:] = [nodes.Text(STORED_LAB_PATTERN.sub(render_lab, node.astext()))]


def _add_download_link(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    source = Path(app.env.doc2path(docname))
    if source.suffix == ".ipynb" and (title := doctree.next_node(nodes.title)):
        url = html.escape(f"{'../' * docname.count('/')}_sources/{docname}.ipynb")
        markup = (
            f'<p class="maze-download"><a href="{url}" download>{gettext("Download this notebook")}</a></p>'
        )
        title.parent.insert(1, nodes.raw("", markup, format="html"))


def _add_scripts(app: Sphinx, page: str, template: str, context: Any, doctree: nodes.document | None) -> None:
    scripts = doctree.get("maze_scripts", ()) if doctree else ()
    directory = app.config.course_directory_name
    context["vendor_url"] = f"../../{app.config.vendor_directory_name}/"
    context["early_scripts"] = [f"_static/{directory}/{name}" for name in EARLY_SCRIPTS if name in scripts]
    if "start.js" in scripts:
        app.add_js_file(f"{directory}/math.js", 499, "defer")  # it configures MathJax, whose priority is 500
    for name in scripts:
        if name not in EARLY_SCRIPTS:
            app.add_js_file(f"{directory}/{name}", 500, "defer")
