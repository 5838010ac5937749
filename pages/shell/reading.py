"""What the browser must do so that nothing is decided unseen, and nothing that was entered is lost."""

import streamlit as st

_SCRIPT = """<script>
if (!window.casebenchReading) {
  window.casebenchReading = true;

  // Streamlit keeps the scroll position when a page draws another case, step or page of a list.
  let shown = null;
  const startAtTheTop = () => {
    const marks = document.querySelectorAll("header[data-case], [data-screen]");
    const now = [...marks].map((mark) => mark.dataset.case ?? mark.dataset.screen).join();
    if (!now || now === shown) return;
    const scrolled = "[data-testid=stMain], [data-testid=stColumn]:has(.st-key-cb-decision)";
    if (shown !== null) document.querySelectorAll(scrolled).forEach((part) => part.scrollTo(0, 0));
    shown = now;
  };

  // A form tells the server nothing until it is saved, so the tab keeps a note until then.
  const NOTE = ".st-key-cb-deciding textarea", restored = new WeakSet();
  const draftOf = (box) => {
    const mark = document.querySelector("[data-draft]");
    return mark && box.closest(".st-key-note-" + CSS.escape(mark.dataset.case)) ? mark.dataset.draft : null;
  };
  addEventListener("input", (event) => {
    const draft = event.target.matches?.(NOTE) && draftOf(event.target);
    if (draft) sessionStorage.setItem(draft, event.target.value);
  }, true);
  const restoreTheNote = () => {
    const box = document.querySelector(NOTE), draft = box && !restored.has(box) && draftOf(box);
    if (!draft) return;
    restored.add(box);
    const text = sessionStorage.getItem(draft);
    if (!text || box.value) return;
    Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(box, text);
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  new MutationObserver(() => { startAtTheTop(); restoreTheNote(); })
    .observe(document.body, { childList: true, subtree: true });

  // In a closed dropdown Esc would erase the choice. It leaves the control, as it does in a note.
  addEventListener("keydown", (event) => {
    const dropdown = "[data-testid=stSelectbox] input, [data-testid=stMultiSelect] input";
    if (event.key !== "Escape" || !event.target.matches?.(dropdown)) return;
    event.stopImmediatePropagation();
    event.target.blur();
  }, true);
}
</script>"""


def guard_reading() -> None:
    """A page starts at its top when a `data-screen`, or a heading's `data-case`, changes."""
    st.html(_SCRIPT, unsafe_allow_javascript=True)
