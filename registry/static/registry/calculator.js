// A result must never stand beside values that it was not computed from.
(() => {
  const [form, answer, unreachable] = ["calculator", "answer", "unreachable"].map((id) =>
    document.getElementById(id),
  );
  form.addEventListener("input", () => answer.classList.add("stale"));
  answer.addEventListener("htmx:afterSwap", ({ detail }) => {
    answer.classList.remove("stale");
    unreachable.hidden = true;
    const pressed = detail.requestConfig.triggeringEvent?.type === "submit";
    const belowTheForm = answer.getBoundingClientRect().top >= form.getBoundingClientRect().bottom;
    if (pressed && belowTheForm) answer.parentElement.scrollIntoView();
  });
  for (const failure of ["htmx:sendError", "htmx:responseError"]) {
    form.addEventListener(failure, () => {
      answer.replaceChildren();
      unreachable.hidden = false;
    });
  }
})();
