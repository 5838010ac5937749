"""What only the browser can know about a key or a click: that it is held, doubled, or ahead of the screen."""

import streamlit as st

APPROVE, REJECT, UNCERTAIN, REVISE, ACCEPT = "A", "X", "U", "V", "T"
SECOND, DISAGREE = "S", "D"
"""Not A and X, which a hand that is used to them would strike without reading."""
NOTE, PREVIOUS, NEXT = "N", "K", "J"
OWN_VERDICTS = {True: "1", False: "2", None: "3"}
BOUNCE_MILLISECONDS = 300
"""Longer than a key struck twice by accident, and shorter than anyone takes to read a case."""
_DECIDING = "".join([APPROVE, REJECT, UNCERTAIN, REVISE, ACCEPT, SECOND, DISAGREE, *OWN_VERDICTS.values()]).lower()

_GUARD = f"""<script>
if (!window.casebenchGuard) {{
  window.casebenchGuard = true;
  const FORM = ".st-key-cb-deciding";
  let last = -Infinity;
  const stop = (event) => {{ event.preventDefault(); event.stopImmediatePropagation(); }};
  const guard = (event, repeated) => {{
    const shown = new Set([...document.querySelectorAll("[data-case]")].map((part) => part.dataset.case));
    if (repeated || shown.size > 1 || event.timeStamp - last < {BOUNCE_MILLISECONDS}) stop(event);
    else last = event.timeStamp;
  }};
  addEventListener("click", (event) => {{
    if (event.target.closest?.(FORM + " [data-testid=stFormSubmitButton]")) guard(event, event.detail > 1);
  }}, true);
  addEventListener("keydown", (event) => {{
    const form = document.querySelector(FORM), key = event.key?.toLowerCase();
    if (!form || !key || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches?.("input, textarea, select")) {{
      if (key === "escape" && event.target.matches(FORM + " textarea")) event.target.blur();
    }} else if ("{_DECIDING}".includes(key)) {{
      guard(event, event.repeat || document.querySelector("[role=dialog]"));
    }} else if (key === "{NOTE.lower()}") {{
      stop(event);
      form.querySelector("textarea")?.focus();
    }} else if (event.repeat && key === "enter") stop(event);
  }}, true);
}}
</script>"""


def guard_keys() -> None:
    """Controls inside the container `cb-deciding` act once per gesture, and only while every `data-case` agrees."""
    st.html(_GUARD, unsafe_allow_javascript=True)
