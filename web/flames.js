// SPDX-License-Identifier: MIT
// Draws each flame graph from its boxes: lines of depth, total, kind and name, in preorder.
/* global d3, flamegraph */
"use strict";

(function () {
  // By kind: Java, native, thread, cut short, class.
  const HUES = [105, 25, 0, 0, 205];
  const SATURATIONS = [48, 75, 0, 70, 65];
  const FOUND = "hsl(295, 75%, 70%)";

  function parse(text) {
    const path = [];
    for (const line of text.split("\n").filter(Boolean)) {
      const [, depth, total, kind, name] = line.match(/^(\d+) (\d+) (\d+) (.*)$/s);
      const box = {name: name || "all", value: Number(total), kind: Number(kind), children: []};
      if (Number(depth)) path[depth - 1].children.push(box);
      path[depth] = box;
    }
    return path[0];
  }

  function colour({data, highlight}) {
    let shade = 0;
    for (const letter of data.name) shade = (shade * 31 + letter.charCodeAt(0)) % 997;
    return highlight ? FOUND : `hsl(${HUES[data.kind] + shade % 24}, ${SATURATIONS[data.kind]}%, ${62 + shade % 14}%)`;
  }

  function build(section) {
    const root = parse(section.querySelector("pre").textContent);
    if (!root) return;
    const [bar, canvas, details] = ["p", "div", "p"].map(tag => section.appendChild(document.createElement(tag)));
    const [search, reset, found] = ["input", "button", "span"].map(tag => bar.appendChild(document.createElement(tag)));
    const percent = value => `${(100 * value / root.value).toFixed(1)}%`;
    const chart = flamegraph().cellHeight(18).inverted(true).sort(true).minFrameSize(1).transitionDuration(0)
      .setColorMapper(colour)
      .setLabelHandler(({data}) =>
        `${data.name}: ${data.value.toLocaleString("en")} ${section.dataset.unit}, ${percent(data.value)}`)
      .setDetailsHandler(text => details.textContent = text || "")
      .setSearchMatch((box, term) => Boolean(term) && box.data.name.toLowerCase().includes(term.toLowerCase()))
      .setSearchHandler((boxes, sum) => found.textContent = search.value && ` ${percent(sum)} matches`);

    Object.assign(search, {type: "search", placeholder: "Search", oninput: () => chart.search(search.value)});
    Object.assign(reset, {textContent: "Show all", onclick: () => chart.resetZoom()});
    canvas.className = "scroll";
    details.className = "quiet";
    d3.select(canvas).datum(root).call(chart.width(canvas.clientWidth));
    window.addEventListener("resize", () => chart.width(canvas.clientWidth).update());
  }

  document.querySelectorAll(".flame").forEach(build);
})();
