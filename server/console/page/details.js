// The panel of one object, and the page of statements.

import {linkTo, shareDone} from "./pipeline.js";
import {byId, counted, duration, html, showIfChanged, timeOf} from "./text.js";

const RUNS_TITLES = {
  TASK: "Recent runs",
  PIPE: "Recent files",
  "DYNAMIC TABLE": "Recent refreshes"
};

let chart;

const ifKnown = (value, word) => (value === undefined ? undefined : word(value));

function linksTo(nodes) {
  const links = nodes.flatMap((node) => [", ", html("a", {href: linkTo(node.id)}, node.label)]);
  return nodes.length > 0 ? html("span", {}, ...links.slice(1)) : undefined;
}

function progressOf(work) {
  const share = shareDone(work);
  const bar = html("progress", share === undefined ? {} : {value: share});
  return html("span", {}, `${work.operation}: ${counted(work.rows_done, "row")} so far`, bar);
}

function worstCaseOf({worst_case_sec, bottleneck}) {
  if (!bottleneck) return undefined;
  if (worst_case_sec === undefined) return `unbounded: ${bottleneck} never runs by itself`;
  return worst_case_sec > 0 ? `${duration(worst_case_sec)}, most of it at ${bottleneck}` :
                              "no wait";
}

function factsOf(node) {
  const facts = {
    "State": node.state,
    "Runs on": ifKnown(node.remote_warehouse, (name) => `the warehouse ${name}, on Trino`),
    "Working": ifKnown(node.work, progressOf),
    "Age": node.sources.length > 0 ? duration(node.age_sec) : undefined,
    "Target lag": ifKnown(node.target_lag_sec, duration),
    "Worst case": worstCaseOf(node),
    "Pending":
      ifKnown(node.pending, (count) => counted(count, node.kind === "PIPE" ? "file" : "row")),
    "Last change":
      ifKnown(node.since_change_sec, (seconds) => `${duration(Math.floor(seconds))} ago`),
  };
  return Object.entries(facts).filter(([, value]) => value !== undefined);
}

const asTerms = (facts) =>
  facts.flatMap(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]);

export function showFacts(node) {
  byId("kind").textContent = node.kind;
  showIfChanged(byId("name"), node.qualified_name, () => [node.qualified_name]);
  byId("facts").replaceChildren(...asTerms(factsOf(node)));
  const neighbours = {
    "Held up by": node.cause ? [node.cause] : [],
    "Reads": node.sources,
    "Feeds": node.targets
  };
  const ids = Object.values(neighbours).map((nodes) => nodes.map(({id, label}) => [id, label]));
  showIfChanged(byId("neighbours"), ids, () => {
    const listed = Object.entries(neighbours).filter(([, nodes]) => nodes.length > 0);
    return asTerms(listed.map(([term, nodes]) => [term, linksTo(nodes)]));
  });
}

const faint = (text) => html("span", {class: "faint"}, text);
const errorLine = (message) => ifKnown(message, () => html("div", {class: "error"}, message));
const listOr = (items, none) => (items.length > 0 ? items : [html("li", {class: "faint"}, none)]);

function runItem(run) {
  const isFolded = run.count > 1;
  return html(
    "li", {}, faint(timeOf(run.at)), html("span", {class: run.error ? "error" : ""}, run.state),
    html("span", {}, isFolded ? counted(run.count, "time") : ifKnown(run.duration_sec, duration)),
    faint(isFolded ? `since ${timeOf(run.first_at)}` : run.detail), errorLine(run.error));
}

function drawChart(runs, node) {
  const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);
  const lagOf = (run) => {
    const peak = run.overdue_sec + node.target_lag_sec;
    return Number.isNaN(peak) ? run.lag_sec : Math.max(peak, run.lag_sec);
  };
  const series = (label, tone, figure) => ({
    label,
    yAxisID: label,
    data: runs.map(figure),
    borderColor: colour(tone),
    backgroundColor: colour(tone),
    borderWidth: 1.5,
    pointRadius: 2,
  });
  const axis = (position, tone) => ({
    position,
    display: "auto",
    beginAtZero: true,
    grid: {display: false},
    ticks: {color: colour(tone), maxTicksLimit: 4, callback: duration},
  });
  const datasets =
    [series("Lag", "--slow", lagOf), series("Duration", "--accent", (run) => run.duration_sec)];

  chart ??= new Chart(byId("chart").firstElementChild, {type: "line"});
  chart.data = {
    labels: runs.map((run) => new Date(run.at).toLocaleTimeString()),
    datasets: datasets.filter(({data}) => data.some((value) => value !== undefined)),
  };
  chart.options = {
    animation: false,
    maintainAspectRatio: false,
    scales: {
      x: {
        grid: {display: false},
        ticks: {color: colour("--faint"), maxTicksLimit: 3, maxRotation: 0}
      },
      Lag: axis("left", "--slow"),
      Duration: axis("right", "--accent"),
    },
    plugins: {
      legend: {labels: {color: colour("--ink"), boxWidth: 12, boxHeight: 2}},
      tooltip: {callbacks: {label: ({dataset, raw}) => `${dataset.label}: ${duration(raw)}`}},
    },
  };
  chart.update();
}

function showRuns(runs, node) {
  byId("runs-title").textContent = RUNS_TITLES[node.kind];
  showIfChanged(byId("runs"), runs, () => {
    const begun = Array.isArray(runs) ? runs.filter(({state}) => state !== "SCHEDULED") : [];
    const ended = begun.filter((run) => run.lag_sec !== undefined && run.state !== "SKIPPED");
    byId("chart").hidden = ended.length === 0;
    if (ended.length > 0) drawChart(ended.reverse(), node);
    if (!Array.isArray(runs)) return [html("li", {class: "error"}, runs)];
    return listOr(begun.map(runItem), "None yet.");
  });
}

// The runs of a task that matter however long its list is.
function landmarksOf({runs, last_success, last_failure}) {
  if (![runs, last_success, last_failure].every(Array.isArray)) return [];
  const next = runs.findLast(({state}) => state === "SCHEDULED");
  const describe = ([run]) => run?.at === undefined ?
    "none in the past 7 days" :
    html("span", {}, timeOf(run.at), errorLine(run.error));
  return [
    ["Next run", next ? timeOf(next.at) : "not scheduled"],
    ["Last success", describe(last_success)],
    ["Last failure", describe(last_failure)],
  ];
}

function upstreamOf({sources}, node) {
  const source = Array.isArray(sources) && sources.find(({name}) => name === node.name);
  if (!source) return [];
  const facts = {
    "Connection": source.connection,
    "Publication": source.publication,
    "Slot": source.slot,
    "Position": source.position,
    "Lag": ifKnown(source.lag, duration),
    "WAL kept": ifKnown(source.retained_wal_bytes, (bytes) => counted(bytes, "byte")),
    "Error": errorLine(source.error),
  };
  return Object.entries(facts).filter(([, value]) => value !== undefined);
}

function icebergOf({iceberg}, node) {
  const table = Array.isArray(iceberg) && iceberg.find(({name}) => name === node.name);
  if (!table) return [];
  const isManaged = table.iceberg_table_type === "MANAGED";
  const refreshes = table.auto_refresh === "true" ? "by itself" : "by hand";
  const facts = {
    "Iceberg": isManaged ? "published for other engines" : `read in place, refreshed ${refreshes}`,
    "Catalog": isManaged ? undefined : table.catalog_name,
    "Volume": table.external_volume_name,
    [isManaged ? "Published" : "Refreshed"]: table.synced_on,
    "Snapshot": table.snapshot_id,
    "Metadata": table.metadata_location,
  };
  return Object.entries(facts).filter(([, value]) => value !== undefined);
}

function expectationLine({expectation_name, expectation_expression, expectation_violated}) {
  const verdict = expectation_violated ? "is not met" : "is met";
  const text = `${expectation_name} (${expectation_expression}) ${verdict}`;
  return html("div", {class: expectation_violated ? "error" : "faint"}, text);
}

function metricItem(metric, measurements) {
  const call = (name, columns) => `${name}(${columns.join(", ")})`.toLowerCase();
  const title = call(metric.metric_name, metric.ref_arguments.map(({name}) => name));
  const isKnown = Array.isArray(measurements);
  const own = (isKnown ? measurements : [])
                .filter((row) => call(row.metric_name, row.argument_names) === title);
  const unmeasured = isKnown ? "not measured yet" : measurements;
  return html(
    "li", {}, html("span", {}, own.length > 0 ? `${title} = ${own[0].value ?? "NULL"}` : title),
    faint(own.length > 0 ? timeOf(own[0].at) : unmeasured),
    faint(metric.schedule_status === "STARTED" ? metric.schedule : metric.schedule_status),
    ...own.filter((row) => row.expectation_name).map(expectationLine));
}

function showMetrics({metrics, measurements}) {
  byId("quality").hidden = !metrics;
  if (!metrics) return;
  showIfChanged(byId("metrics"), [metrics, measurements], () => {
    if (!Array.isArray(metrics)) return [html("li", {class: "error"}, metrics)];
    return metrics.map((metric) => metricItem(metric, measurements));
  });
}

// A part that the server could not give is the text of its error.
export function showAnswer(answer, node) {
  const {definition = "", runs, plan} = answer;
  const lines = (part) =>
    (Array.isArray(part) ? part.map((row) => Object.values(row)[0]).join("\n") : part);
  showIfChanged(byId("definition"), definition, () => [lines(definition)]);
  byId("planning").hidden = !plan;
  if (plan) showIfChanged(byId("plan"), plan, () => [lines(plan)]);
  byId("history").hidden = !runs;
  if (runs) showRuns(runs, node);
  showIfChanged(byId("landmarks"), answer, () => asTerms(landmarksOf(answer)));
  showIfChanged(
    byId("upstream"), answer,
    () => asTerms([...upstreamOf(answer, node), ...icebergOf(answer, node)]));
  showMetrics(answer);
}

// Each claim that is not granted, with the sessions whose claims stand in its way.
function waitsIn(locks) {
  return locks.flatMap((claim, place) => {
    if (claim.granted) return [];
    const blocks = (other, otherPlace) => other.object === claim.object &&
      other.kind === claim.kind && other.pid !== claim.pid && !(other.shared && claim.shared) &&
      (other.granted || otherPlace < place);
    const ahead = locks.filter(blocks);
    const holders = ahead.filter(({granted}) => granted);
    const blockers = new Set((holders.length > 0 ? holders : ahead).map(({pid}) => pid));
    return [{...claim, blockers: [...blockers]}];
  });
}

function sessionItem({pid, user_name, backend_type, state, text, duration_sec}, waits) {
  const sessions = (pids) => `session${pids.length === 1 ? "" : "s"} ${pids.join(", ")}`;
  const wait = waits.find((each) => each.pid === pid);
  const blocked = waits.filter(({blockers}) => blockers.includes(pid)).map((each) => each.pid);
  const time = ifKnown(duration_sec, (seconds) => ` for ${duration(Math.floor(seconds))}`) ?? "";
  return html(
    "li", {}, html("span", {}, html("strong", {}, sessions([pid]))), faint(user_name),
    faint(backend_type), html("span", {}, (wait ? "waiting" : state) + time),
    errorLine(wait && `Waits for ${sessions(wait.blockers)} to release ${wait.object}`),
    errorLine(blocked.length > 0 ? `Blocks ${sessions(blocked)}` : undefined),
    html("code", {}, text));
}

function statementItem({pid, user_name, text, at, duration_sec, error}) {
  return html(
    "li", {}, faint(timeOf(at)), faint(`session ${pid}`), faint(user_name),
    html("span", {}, duration(duration_sec)), html("code", {}, text), errorLine(error));
}

export function showStatements({sessions, locks, ended}) {
  const waits = waitsIn(locks);
  showIfChanged(
    byId("sessions"), [sessions, waits],
    () => listOr(sessions.map((session) => sessionItem(session, waits)), "Nothing is running."));
  showIfChanged(byId("ended"), ended, () => listOr(ended.map(statementItem), "None yet."));
}
