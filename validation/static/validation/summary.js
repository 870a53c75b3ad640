// The print button of a one-page summary, and the threshold slider of a projection.
(() => {
  const button = document.getElementById("print-summary");
  if (!button) return;
  button.hidden = false;
  button.addEventListener("click", () => window.print());

  const panel = document.getElementById("threshold-slider");
  if (!panel) return;
  const frames = JSON.parse(document.getElementById("threshold-frames").textContent);
  const slider = panel.querySelector("input");
  const hint = panel.querySelector("p").textContent;
  const pictures = document.querySelector(".report .chart").parentElement;

  function show() {
    const frame = frames[slider.value];
    slider.setAttribute("aria-valuetext", frame.label);
    panel.querySelector("output").textContent = frame.label;
    const moved = slider.value !== slider.defaultValue;
    panel.querySelector("p").textContent = moved ? frame.text : hint;
    for (const { chart, dataset } of pictures.querySelectorAll(".chart-view")) {
      for (const [name, rows] of Object.entries(frame.data)) {
        if (chart && dataset.spec.includes(`"name":"${name}"`)) chart.data(name, structuredClone(rows)).run();
      }
    }
  }

  pictures.prepend(panel);
  panel.hidden = false;
  show();
  slider.addEventListener("input", show);
  pictures.addEventListener("chart:drawn", show);
  // The printed words and tables are of the chosen threshold, so its pictures must be too.
  window.addEventListener("beforeprint", () => {
    slider.value = slider.defaultValue;
    show();
  });
})();
