"""A page's controls as a user finds them: by looking at the page, so that a new one cannot be left out."""

from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

# A form, a dialog, a popover and a container whose key starts with `action` do something, and are no part of the view.
_READ = """(root) => {
  const kinds = ["Selectbox", "MultiSelect", "ButtonGroup", "NumberInput", "Slider", "TextInput", "TextArea",
                 "Checkbox", "Expander", "DataFrame", "VegaLiteChart"];
  const known = kinds.map((kind) => `[data-testid=st${kind}]`).join();
  const actions = "[data-testid=stForm], [data-testid=stFileUploader], [data-testid=stPopover], [class*=st-key-action]";
  const all = (within, selector) => [...within.querySelectorAll(selector)];
  const inView = (node) => !node.closest(actions) && !node.parentElement.closest("details:not([open])");
  const read = (node, kind) => {
    if (kind == "Expander") return String(node.querySelector("details").open);
    if (kind == "Checkbox") return String(node.querySelector("input").checked);
    if (kind == "ButtonGroup") return all(node, "[aria-checked=true]").map((one) => one.innerText).join();
    if (kind == "MultiSelect") return all(node, "[data-tag]").map((tag) => tag.innerText).join();
    if (kind == "DataFrame") return "";
    if (kind == "VegaLiteChart")
      return [all(node, ".role-mark path").length, node.querySelector("svg.marks")?.textContent].join();
    return node.querySelector("input, textarea").value;
  };
  const holder = (node) => node.closest(".stElementContainer, .stExpander");
  const controls = all(root, known).filter(inView).map((node) => {
    const kind = node.dataset.testid.slice(2), key = holder(node).className.match(/st-key-(\\S+)/)?.[1] ?? "";
    const label = node.querySelector("summary p, [data-testid=stWidgetLabel]")?.textContent.trim();
    const name = label || key.replace(/-\\d+$/, "");
    node.dataset.control = `${kind} ${name}`;
    return [kind, name, read(node, kind)];
  });
  const others = all(root, "input, textarea, select, [role=tab], [role=radio], [role=slider], [role=switch]")
    .filter((node) => inView(node) && !node.closest(known.replace(",[data-testid=stExpander]", "")));
  const words = all(root, "h1, .bl-heading, .bl-plain, .bl-note, .bl-problem").map((node) => node.textContent);
  return [controls, words, others.map((node) => node.outerHTML)];
}"""


@dataclass(frozen=True)
class View:
    """`controls` has what each shows, by its kind and name. A selected row shows in `words`, as its run."""

    query: list
    controls: dict
    words: list


def view(page, part="stMain"):
    controls, words, unknown = page.get_by_test_id(part).evaluate(_READ)
    assert unknown == [], "this module does not know how to change these controls"
    query = sorted(parse_qsl(urlsplit(page.url).query, keep_blank_values=True))
    return View(query, {(kind, name): value for kind, name, value in controls}, words)


def rest(page):
    """Wait until the browser has drawn a frame and has nothing left to do."""
    page.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(() => requestIdleCallback(done)), 100))")


def change(page, control, texts):
    """Give a control another value, and say whether it has one. `texts` has what to type, by a field's label."""
    kind, name = control
    node = page.locator(f'[data-control="{kind} {name}"]').first
    if kind in ("Selectbox", "MultiSelect"):
        node.hover()
        rest(page)  # a scroll that is under way closes the list
        node.get_by_role("combobox").click()
        page.get_by_role("listbox").wait_for()
        others = page.get_by_role("option", selected=False).filter(has_not_text="Select ").filter(has_not_text="No ")
        found = others.count()
        if found:
            others.first.click()
        if kind == "MultiSelect" or not found:
            page.keyboard.press("Escape")
        return bool(found)
    if kind == "ButtonGroup":
        others = node.get_by_role("radio", checked=False)
        return bool(others.count()) and not others.first.click()
    if kind in ("TextInput", "TextArea", "NumberInput"):
        field = node.locator("input, textarea")
        field.fill(f"{float(field.input_value()) + 1:g}" if kind == "NumberInput" else texts[name])
        field.blur()
    elif kind == "Slider":
        node.get_by_role("slider").press("ArrowRight")
    elif kind == "DataFrame":
        if not name.startswith("table-"):
            return False
        node.hover(position={"x": 60, "y": 52})
        page.wait_for_timeout(500)  # the grid takes no click until it has come to rest
        node.click(position={"x": 16, "y": 52}, delay=50)
    elif kind == "VegaLiteChart":
        marks = node.locator(".mark-symbol.role-mark path, .mark-rect.role-mark path")
        if not (name.startswith("chart-") and marks.count()):
            return False
        before = page.evaluate("location.href")
        for _ in range(20):  # marks are drawn before they listen, and a second click picks the same one
            marks.last.dispatch_event("click")
            rest(page)
            if page.evaluate("location.href") != before:
                break
    else:
        node.locator("summary, label").first.click()
    return True
