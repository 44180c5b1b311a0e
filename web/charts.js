// SPDX-License-Identifier: MIT
// Draws each run's charts from the figures beside them. Times are microseconds of uptime.
/* global uPlot */
"use strict";

(function () {
  const HEIGHT = 190;
  const AGE_GROUPS = [[1, 1], [2, 2], [3, 3], [4, 5], [6, 9], [10, 15]];
  const NOTABLE_BUFFER_BYTES = 1 << 20;
  const ALLOCATION_LABELS = {
    measured: "allocation", estimate: "allocation, estimated", lower_bound: "allocation, at least"};

  const colour = name => () => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
  const faint = name => () => `${colour(name)()}33`;

  function scaled(step, names) {
    return value => {
      let index = 0;
      for (; Math.abs(value) >= step && index < names.length - 1; index++) value /= step;
      return Number(value.toPrecision(3)) + (value ? names[index] : "");
    };
  }

  const powers = (base, factors) =>
    Array.from({length: 50}, (_, i) => factors.map(factor => factor * base ** i)).flat();
  const BYTES = {text: scaled(1024, ["B", "K", "M", "G", "T"]), steps: powers(2, [1])};
  const RATE = {text: value => BYTES.text(value) + (value ? "/s" : ""), steps: BYTES.steps};
  const TIME = {text: scaled(1000, ["ns", "µs", "ms", "s"]), steps: powers(10, [1, 2, 5])};
  const CPU = {text: value => `${Number((value / 1e7).toPrecision(3))}%`, steps: TIME.steps};

  const line = (label, name, values, more) => ({label, stroke: colour(name), values, ...more});
  const dots = (label, name, values, size) => line(label, name, values, {
    paths: uPlot.paths.points(), fill: colour(name), points: {show: false, size}});
  const limit = (label, values) => line(label, "quiet", values, {dash: [5, 4]});
  const has = values => values.some(value => value !== null);
  const zip = (first, second) => first.flatMap((value, i) => [value, second[i]]);

  // Each collection is two points, its start and its end, which draws the sawtooth.
  function spaceCharts({spaces}) {
    const times = zip(spaces.first, spaces.last);
    const saw = name => zip(spaces[`${name}High`], spaces[`${name}Low`]);
    const level = name => zip(spaces[name], spaces[name]);
    const isYoungKnown = has(spaces.edenHigh) || has(spaces.survivorLow);
    return [
      {title: isYoungKnown ? "Old gen" : "Heap", unit: BYTES, times, lines: [
        line("in use", "blue", saw(isYoungKnown ? "old" : "heap"), {fill: faint("blue")}),
        limit("committed", level(isYoungKnown ? "oldCapacity" : "heapCapacity"))]},
      {title: "Young gen", unit: BYTES, times, lines: [
        line("eden", "green", saw("eden")), line("survivor", "orange", saw("survivor"))]},
      {title: "Metaspace", unit: BYTES, times, isLast: true, lines: [
        line("in use", "purple", level("metaspace"), {fill: faint("purple")})]},
    ];
  }

  function workCharts({work, averageIsRead, allocationAccuracy}) {
    const times = work.first;
    const edge = {width: 0, points: {show: false}};
    return [
      {title: "Pauses", unit: TIME, times, lines: [
        dots("young", "green", work.young, 4), dots("other", "blue", work.other, 4),
        dots("full", "orange", work.full, 5), dots("long safepoint", "purple", work.stop, 6),
        dots("failed", "red", work.failed, 8)]},
      {title: "Promotion, predicted against observed", unit: BYTES, times, band: has(work.low), lines: [
        line("90% range: high", "blue", work.high, edge), line("low", "blue", work.low, edge),
        line("predicted", "blue", work.predicted),
        limit(averageIsRead ? "the JVM's average" : "weighted average", work.jvmEstimate),
        dots("observed", "ink", work.promoted, 3)]},
      {title: "Allocation and promotion rates", unit: RATE, times, lines: [
        line(ALLOCATION_LABELS[allocationAccuracy], "green", work.allocRate),
        line("promotion", "orange", work.promotionRate)]},
    ];
  }

  // Stacked bands, the first lowest. Each is drawn over the taller ones, and its legend has its own size.
  function stack(bands) {
    let sums = [];
    return bands.filter(({own}) => own.some(Boolean)).map(({label, name, own}) => {
      sums = own.map((bytes, i) => bytes + (sums[i] || 0));
      return line(label, name, sums, {
        fill: colour(name), width: 0, points: {show: false},
        value: (plot, value, series, at) => at === null || own[at] === null ? "" : BYTES.text(own[at])});
    }).reverse();
  }

  function ageChart({ages}) {
    const names = ["green", "blue", "purple", "orange", "red", "quiet"];
    const between = (from, to) => ages.first.map((_, i) => {
      let sum = 0;
      for (let age = from; age <= to; age++) sum += ages[age][i];
      return sum;
    });
    const bands = AGE_GROUPS.map(([from, to], i) =>
      ({label: from === to ? `${from}` : `${from}–${to}`, name: names[i], own: between(from, to)}));
    return {title: "Tenuring distribution", unit: BYTES, times: ages.first, lines: stack(bands)};
  }

  // The heap would dwarf the other parts, and a limit far above the buffers would flatten their line.
  function memoryCharts({memory}) {
    const times = memory.first;
    const most = Math.max(...memory.direct, ...memory.netty);
    const parts = [
      ["mapped files", "teal", memory.files], ["compiled code", "green", memory.code],
      ["GC tables", "blue", memory.gc], ["metaspace", "purple", memory.metaspace],
      ["thread stacks", "red", memory.stacks],
      [has(memory.mallocFree) ? "malloc in use" : "malloc", "orange", memory.mallocUsed],
      ["malloc free", "ink", memory.mallocFree], ["other", "quiet", memory.other]];
    return [
      {title: "Resident memory outside the heap", unit: BYTES, times,
        lines: has(memory.heap) ? stack(parts.map(([label, name, own]) => ({label, name, own}))) : []},
      {title: "Direct buffers", unit: BYTES, times, lines: most < NOTABLE_BUFFER_BYTES ? [] : [
        line("the JDK's", "orange", memory.direct, {fill: faint("orange")}), line("Netty's", "teal", memory.netty),
        line("the JDK's limit", "red", memory.directLimit, {
          dash: [5, 4], auto: Math.max(...memory.directLimit) < 4 * most})]},
    ];
  }

  function sampleCharts({samples}) {
    const times = samples.first;
    return [
      {title: "Resident memory", unit: BYTES, times, lines: [
        line("all", "purple", samples.resident, {fill: faint("purple")}),
        line("heap", "blue", samples.residentHeap),
        line("in swap", "orange", samples.swapped.map(bytes => bytes || null)),
        line("limit", "red", samples.limit, {dash: [5, 4]})]},
      {title: "CPU, of one core", unit: CPU, times, lines: [
        line("app", "green", samples.app), line("gc", "orange", samples.gc),
        line("jit", "blue", samples.jit), line("vm", "purple", samples.vm)]},
    ];
  }

  function add(parent, tag, text, className) {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text || "";
    element.className = className || "";
    return element;
  }

  function draw(chart, grid, run) {
    const figure = add(grid, "figure");
    const axis = {stroke: colour("quiet"), grid: {stroke: colour("line"), width: 1}, ticks: {show: false}};
    const value = (plot, number) => number === null ? "" : chart.unit.text(number);
    let latest = -Infinity;
    const times = chart.times.map(time => latest = Math.max(latest, run.seconds(time)));

    add(figure, "figcaption", chart.title);
    return new uPlot({
      width: 300,
      height: HEIGHT,
      cursor: {sync: {key: run.key, scales: ["x", null]}, bind: {dblclick: () => run.reset}, y: false},
      scales: {x: {time: false, range: () => run.shown}, y: {range: (plot, low, high) => [0, high * 1.05 || 1]}},
      axes: [
        {...axis, space: 90, size: 26, incrs: run.steps,
          values: (plot, ticks, index, space, step) => ticks.map(tick => run.tick(tick, step))},
        {...axis, size: 62, incrs: chart.unit.steps, values: (plot, ticks) => ticks.map(chart.unit.text)}],
      series: [{label: "at", value: (plot, time) => time === null ? "" : run.tick(time, 0)},
        ...chart.lines.map(({values, ...style}) =>
          ({spanGaps: true, value, points: {show: values.length < 3}, ...style}))],
      bands: chart.band ? [{series: [1, 2], fill: faint("blue")}] : [],
      hooks: {setSelect: [plot => {
        const {left, width} = plot.select;
        if (width > 2) run.show([plot.posToVal(left, "x"), plot.posToVal(left + width, "x")]);
      }]},
    }, [times, ...chart.lines.map(({values}) => values)], figure);
  }

  // The time axis that a run's charts share: the clock of the page's tables, or else uptime.
  function timeline(data, charts, key) {
    const [zone] = data.zones;
    const origin = zone ? data.startedAt / 1000 + zone.offset : 0;
    const clockChange = time =>
      (data.zones.filter(({since}) => since + zone.offset <= time).pop() || zone).offset - zone.offset;
    const seconds = time => origin + time / 1e6;
    const first = Math.min(...charts.map(({times}) => seconds(times[0])));
    const last = Math.max(...charts.map(({times}) => seconds(times[times.length - 1])));
    const margin = Math.max((last - first) / 100, 0.001);
    const run = {
      key, seconds, plots: [], shown: [first - margin, last + margin],
      steps: [0.001, 0.005, 0.02, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900,
        3600, 10800, 21600, 86400, 604800, 2419200],
      tick(time, step) {
        if (!zone) return `${Number(time.toFixed(3))}s`;
        const text = new Date(Math.round((time + clockChange(time)) * 1000)).toISOString().replace("T", " ");
        return step >= 10800 ? text.slice(5, 16) : text.slice(11, step >= 1 ? 19 : 23);
      },
      show(range) {
        run.shown = range;
        run.plots.forEach(plot => plot.setScale("x", {min: range[0], max: range[1]}));
      },
      reset: () => run.show([first - margin, last + margin]),
    };
    return run;
  }

  function build(section, index) {
    const data = JSON.parse(section.querySelector("script").textContent);
    const [old, young, metaspace] = spaceCharts(data);
    const [pauses, ...promotion] = workCharts(data);
    const [resident, cpu] = sampleCharts(data);
    const charts = [
      old, pauses, ...promotion, young, ageChart(data), resident, ...memoryCharts(data), cpu, metaspace];

    charts.forEach(chart => chart.lines = chart.lines.filter(({values}) => has(values)));
    const drawn = charts.filter(chart => chart.lines.length);
    if (!drawn.length) return;
    const run = timeline(data, drawn, `run${index}`);
    const merged = data.work.merged > 1 ? ` Each point is the extreme of ${data.work.merged} collections;`
      + " a report with --from and --to has finer ones." : "";
    const names = [...new Set(data.zones.map(({name}) => name))];
    const clock = names.length ? `Charts and tables are in ${names.join(" and ")}.` : "Times are the JVM's uptime.";

    add(section, "h2", "Charts");
    const hint = add(section, "p", `${clock} Drag across a chart to zoom them all.${merged} `, "quiet");
    add(hint, "button", "Show all").onclick = run.reset;
    const grid = add(section, "div", "", "grid");
    run.plots = drawn.map(chart => draw(chart, grid, run));
    section.plots = run.plots;
    new ResizeObserver(() => run.plots.forEach(plot =>
      plot.setSize({width: plot.root.parentNode.clientWidth - 20, height: HEIGHT}))).observe(grid);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
      run.plots.forEach(plot => plot.redraw(false)));
  }

  document.querySelectorAll(".charts").forEach(build);
})();
