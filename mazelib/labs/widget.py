"""A lab as ipywidgets, for JupyterLab."""

import html
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import quote

import ipywidgets

from mazelib.labs.controls import Choice, Control, MazeField, MultiSelect
from mazelib.labs.picture import Picture
from mazelib.language import gettext
from mazelib.rendering.chart import concatenate_panels

VEGA_LITE_MIME_TYPE = "application/vnd.vegalite.v5+json"
MONOSPACE_STYLE = (
    "<style>.maze-text textarea { font-family: monospace; white-space: pre; line-height: 1.1 }</style>"
)

# All labs compute on one worker thread, so that the kernel's thread can receive control changes.
_executor = ThreadPoolExecutor(1, thread_name_prefix="lab")


def build_widget(controls: Mapping[str, Control], generate_pictures: Callable[..., Iterator[Picture]]) -> Any:
    """Build inputs for `controls`, above an output that reruns `generate_pictures` when one changes."""
    inputs = {name: _build_input(control) for name, control in controls.items()}
    reset_button = ipywidgets.Button(description=gettext("Reset"))
    output, summary = ipywidgets.Output(), ipywidgets.HTML()
    latest_request_id = 0

    def render_pictures(request_id: int, values: dict[str, Any]) -> None:
        try:
            for picture in generate_pictures(**values) if request_id == latest_request_id else ():
                output.outputs = (_build_display_data(picture),) if picture.panels else ()
                summary.value = _format_summary_html(picture)
                if request_id != latest_request_id:
                    return
        except ValueError as error:
            output.outputs, summary.value = (), html.escape(str(error))
        except Exception as error:  # this thread has no cell to show a traceback in
            summary.value = html.escape(f"{type(error).__name__}: {error}")

    def request_render(_: object = None) -> Any:
        nonlocal latest_request_id
        latest_request_id += 1
        values = {name: input_widget.value for name, input_widget in inputs.items()}
        for name, control in controls.items():
            inputs[name].disabled = control.is_disabled(values)
        return _executor.submit(render_pictures, latest_request_id, values)

    def reset_controls(_: object) -> None:
        for name, control in controls.items():
            if not isinstance(control, MazeField):
                inputs[name].value = control.default

    request_render().result()
    for input_widget in inputs.values():
        input_widget.observe(request_render, "value")
    reset_button.on_click(reset_controls)
    control_panel = ipywidgets.Box([*inputs.values(), reset_button], layout={"flex_flow": "row wrap"})
    if any(isinstance(control, MazeField) for control in controls.values()):
        control_panel.children += (ipywidgets.HTML(MONOSPACE_STYLE),)
    return ipywidgets.VBox([control_panel, output, summary])


def _build_input(control: Control) -> Any:
    widget_options = {
        "description": gettext(control.label),
        "value": control.default,
        "style": {"description_width": "13em"},
        "layout": {"width": "32em", "max_width": "100%"},
    }
    if isinstance(control, Choice):
        return ipywidgets.Dropdown(
            options=[(gettext(option), option) for option in control.options], **widget_options
        )
    if isinstance(control, MultiSelect):
        options = [(gettext(option), option) for option in control.options]
        return ipywidgets.SelectMultiple(options=options, rows=len(options), **widget_options)
    if isinstance(control, MazeField):
        text_area = ipywidgets.Textarea(rows=12, **widget_options | {"layout": {"width": "98%"}})
        return text_area.add_class("maze-text")
    widget_options |= {
        "min": control.to_position(control.low),
        "max": control.to_position(control.high),
        "step": control.step,
    }
    if control.log:
        return ipywidgets.FloatLogSlider(
            readout_format=",.0f" if isinstance(control.default, int) else ".3r", **widget_options
        )
    if isinstance(control.default, int):
        return ipywidgets.IntSlider(**widget_options)
    decimals = len(f"{control.step:g}".partition(".")[2])
    return ipywidgets.FloatSlider(readout_format=f".{decimals}f", **widget_options)


def _format_summary_html(picture: Picture) -> str:
    """Format `picture.summary` as HTML, with a download link for each of `picture.files`."""
    lines = [html.escape(line) for line in picture.summary.splitlines()]
    links = [
        f'<a download="{html.escape(name)}" href="data:,{quote(text)}"><u>{html.escape(name)}</u></a>'
        for name, text in picture.files.items()
    ]
    return "<br>".join([*lines, " · ".join(links)] if links else lines)


def _build_display_data(picture: Picture) -> dict[str, Any]:
    """Build a Jupyter output with all panels as one Vega-Lite chart, which JupyterLab renders natively."""
    return {
        "output_type": "display_data",
        "data": {VEGA_LITE_MIME_TYPE: concatenate_panels(picture.panels), "text/plain": picture.summary},
        "metadata": {VEGA_LITE_MIME_TYPE: {"embed_options": {"renderer": "svg", "actions": False}}},
    }
