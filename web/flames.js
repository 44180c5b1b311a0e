// Draws each flame graph from its tree: lines of depth, own weight, kind and name, in preorder.
// Shares come from the whole tree. Only the drawing folds what is too narrow to see.
/* global d3, flamegraph */
"use strict";

(function () {
  // By kind: Java, native, thread, truncated, class, folded.
  const HUES = [105, 25, 0, 0, 205, 215];
  const SATURATIONS = [48, 75, 0, 70, 65, 12];
  const [THREAD, FOLDED] = [2, 5];
  const FOUND = "hsl(295, 75%, 70%)";
  const PARTLY_FOUND = "hsl(295, 45%, 84%)";
  const LEAST_PIXELS = 2;
  const MOST_BOXES = 10000;
  // So that zooming into a folded box always unfolds some of it.
  const ALWAYS_UNFOLDED = 200;

  const sum = (nodes, field) => nodes.reduce((total, node) => total + node[field], 0);
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

  // A name is "=text", or "@line" for that of an earlier line. Returns the nodes in preorder.
  function parse(text) {
    const nodes = [];
    const path = [];
    for (const line of text.split("\n").filter(Boolean)) {
      const [, depth, own, kind, mark, rest] = line.match(/^(\d+) (\d+) (\d+) ([=@])(.*)$/s);
      const parent = path[depth - 1];
      const name = mark === "@" ? nodes[rest].name : rest;
      path[depth] = {name, value: Number(own), kind: Number(kind), parent, children: []};
      nodes.push(path[depth]);
    }
    const [root] = nodes;
    if (root.value) nodes.push({name: "[no frames]", value: root.value, kind: THREAD, parent: root, children: []});
    Object.assign(root, {name: "all", value: 0});
    for (const node of nodes.slice(1).reverse()) {
      node.parent.value += node.value;
      node.parent.children.push(node);
    }
    for (const node of nodes) node.children.sort((a, b) => b.value - a.value);
    return nodes;
  }

  // Gives each node the weight of its stacks that have a matching frame in it or below.
  function match(nodes, term) {
    for (let i = nodes.length; i--;) {
      const node = nodes[i];
      node.isMatch = Boolean(term && node.parent) && node.name.toLowerCase().includes(term);
      node.found = node.isMatch ? node.value : sum(node.children, "found");
    }
  }

  function fold(parent, children) {
    const name = `[${counted(children.length, "narrow frame")}]`;
    return {name, value: sum(children, "value"), kind: FOLDED, parent, children};
  }

  const boxOf = node => ({node, name: node.name, value: node.value, children: []});

  // The boxes of `focus` and its callees that weigh at least `least`, or null if they are too many.
  function boxesWithin(focus, least) {
    const boxes = [boxOf(focus)];
    for (const box of boxes) {
      const {node} = box;
      if (node.kind === FOLDED && node !== focus) continue;
      const unfolded = node.kind === FOLDED ? ALWAYS_UNFOLDED : 0;
      const wide = node.children.filter((child, i) => child.value >= least || i < unfolded);
      const narrow = node.children.slice(wide.length);
      box.children = wide.map(boxOf);
      boxes.push(...box.children);
      if (narrow.length) box.children.push(boxOf(fold(node, narrow)));
      if (boxes.length > MOST_BOXES) return null;
    }
    return boxes[0];
  }

  function boxesAround(focus, width) {
    let top = null;
    for (let pixels = LEAST_PIXELS; !top; pixels *= 2) top = boxesWithin(focus, focus.value * pixels / width);
    for (let node = focus.parent; node; node = node.parent) {
      top = {...boxOf(node), value: focus.value, fade: true, children: [top]};
    }
    return top;
  }

  function colour({data: {node}}) {
    if (node.isMatch) return FOUND;
    if (node.kind === FOLDED && sum(node.children, "found")) return PARTLY_FOUND;
    let shade = 0;
    for (const letter of node.kind === FOLDED ? "" : node.name) shade = (shade * 31 + letter.charCodeAt(0)) % 997;
    return `hsl(${HUES[node.kind] + shade % 24}, ${SATURATIONS[node.kind]}%, ${62 + shade % 14}%)`;
  }

  function build(section) {
    const source = section.querySelector("pre");
    const nodes = parse(source.textContent);
    const [root] = nodes;
    const [bar, canvas, details] = ["p", "div", "p"]
      .map(tag => section.insertBefore(document.createElement(tag), source));
    const [search, reset, found] = ["input", "button", "span"].map(tag => bar.appendChild(document.createElement(tag)));
    const percent = value => `${(100 * value / root.value).toFixed(1)}%`;
    let focus = root;

    function label({data: {node}}) {
      const hint = node.kind === FOLDED ? "; click to unfold" : "";
      return `${node.name}: ${counted(node.value, section.dataset.unit)}, ${percent(node.value)}${hint}`;
    }

    // Folded boxes come last, and the others by name.
    const order = (a, b) => (a.data.node.kind === FOLDED) - (b.data.node.kind === FOLDED) ||
      a.data.name.localeCompare(b.data.name);
    const chart = flamegraph().cellHeight(18).inverted(true).sort(order).transitionDuration(0).resetHeightOnZoom(true)
      .setColorMapper(colour)
      .setLabelHandler(label)
      .setDetailsHandler(text => details.textContent = text || "\u00a0")
      .onClick(({data}) => draw(data.node));

    function draw(node) {
      focus = node;
      canvas.replaceChildren();
      d3.select(canvas).datum(boxesAround(focus, canvas.clientWidth || 1)).call(chart.width(canvas.clientWidth));
      // New boxes would grow from nothing, whatever the duration of transitions.
      chart.update();
    }

    function find() {
      match(nodes, search.value.toLowerCase());
      found.textContent = search.value && ` ${percent(root.found)} matches`;
      chart.update();
    }

    Object.assign(search, {type: "search", placeholder: "Search", oninput: find});
    Object.assign(reset, {textContent: "Reset zoom", onclick: () => draw(root)});
    Object.assign(details, {className: "quiet", textContent: "\u00a0"});
    canvas.className = "scroll";
    draw(root);
    window.addEventListener("resize", () => draw(focus));
  }

  document.querySelectorAll(".flame").forEach(build);
})();
