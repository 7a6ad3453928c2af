"""The two widgets that ipywidgets lacks: a picture that takes clicks, and an editor of TOML."""

import anywidget
import traitlets


class Picture(anywidget.AnyWidget):
    """Shows `png`. A click sends the message {"x", "y"}, in the pixels of that image."""

    png = traitlets.Bytes().tag(sync=True)
    _esm = """
    function render({ model, el }) {
      const image = el.appendChild(document.createElement("img"));
      image.className = "oomdp-picture";
      image.alt = "The frame. Click a pixel to ask about it.";
      const show = () => {
        URL.revokeObjectURL(image.src);
        image.src = URL.createObjectURL(new Blob([model.get("png")], { type: "image/png" }));
      };
      image.onclick = (event) => {
        const box = image.getBoundingClientRect(), scale = image.naturalWidth / box.width;
        const x = (event.clientX - box.left) * scale, y = (event.clientY - box.top) * scale;
        model.send({ x: Math.round(x), y: Math.round(y) });
      };
      model.on("change:png", show);
      show();
    }
    export default { render };
    """
    _css = """
    .oomdp-picture { display: block; max-width: 100%; cursor: crosshair; }
    .oomdp-notes .widget-html-content {
      line-height: 1.35; font-size: 12px; overflow-wrap: anywhere;
    }
    .oomdp-notes td, .oomdp-notes th { padding: 0 8px 2px 0; vertical-align: top; }
    .oomdp-notes td:first-child { font-weight: bold; white-space: nowrap; }
    """


class Editor(anywidget.AnyWidget):
    """Sends `value` when typing pauses or the focus leaves, and scrolls to the text `heading`."""

    value = traitlets.Unicode().tag(sync=True)
    heading = traitlets.Unicode().tag(sync=True)
    _esm = """
    const PAUSE_MS = 300, LINE_PX = 15;
    function render({ model, el }) {
      const area = el.appendChild(document.createElement("textarea"));
      Object.assign(area, { className: "oomdp-editor", wrap: "off", spellcheck: false });
      area.ariaLabel = "The profile";
      area.style.lineHeight = `${LINE_PX}px`;
      // JupyterLab would take Enter, Ctrl+Z and the like for commands on the cell.
      area.dataset.lmSuppressShortcuts = "true";
      area.onkeydown = (event) => event.stopPropagation();
      let timer;
      const send = () => {
        clearTimeout(timer);
        model.set("value", area.value);
        model.save_changes();
      };
      const show = () => {
        if (document.activeElement !== area) area.value = model.get("value");
      };
      const scroll = () => {
        const at = area.value.indexOf(model.get("heading"));
        if (at < 0 || document.activeElement === area) return;
        area.scrollTo(0, (area.value.slice(0, at).split("\\n").length - 1) * LINE_PX);
      };
      area.oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(send, PAUSE_MS);
      };
      area.onchange = send;
      model.on("change:value", show);
      model.on("change:heading", scroll);
      show();
      new ResizeObserver(scroll).observe(area);  // it has no size until it is on the page
    }
    export default { render };
    """
    _css = """
    .oomdp-editor {
      display: block; box-sizing: border-box; width: 100%; height: 190px; resize: vertical;
      font: 12px monospace; color: inherit; background: none;
    }
    """
