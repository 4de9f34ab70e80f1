// The function profile's tables under a choice of groups. They follow src/views/tree_merger.cpp,
// balance.cpp and callers.cpp, and the tests hold them equal to those.
import { type Result, withQuotients } from "./report";
import { type Code, groupBy, type Table, total } from "./table";

export type ProcessGrouping = "each" | "node" | "all";

/** The closed groups' rows, and those of all other functions. */
function chosen(functions: Table, groups: Table, closed: string[]): Table {
  const isListed = (code?: Code): boolean => !!code && code.kind !== "loop";
  const isClosed = (code?: Code): boolean => closed.includes(code?.group ?? "");
  return groups
    .where((row) => isClosed(groups.code(row)))
    .followedBy(
      functions.where((row) => isListed(functions.code(row)) && !isClosed(functions.code(row))),
    );
}

export const flatProfile = (result: Result, closed: string[]): Table =>
  withQuotients(chosen(result.codes, result.groups, closed));

export function callTree(result: Result, closed: string[]): Table {
  const tree = result.contexts;
  const groups = new Map(result.groupList.map((group) => [group.name, group]));
  const known = new Map<string, number>();
  const placeOf: number[] = [];
  const parents: (number | null)[] = [];
  const codes: (Code | undefined)[] = [];
  const entries: number[][] = []; // whose calls and totals make up a row
  const members: number[][] = []; // whose self values do
  for (let row = 0; row < tree.size; ++row) {
    const own = tree.code(row);
    const isLoop = own?.kind === "loop";
    const group = own && !isLoop && closed.includes(own.group) ? groups.get(own.group) : undefined;
    const parent = placeOf[tree.number("parent", row) ?? -1];
    const above = codes[parent ?? -1];
    if (parent !== undefined && above?.kind === "group" && (isLoop || above === group)) {
      placeOf[row] = parent;
      if (!isLoop) members[parent]?.push(row);
      continue;
    }
    const site = ["call_file", "call_line", "inlined"].map((key) => tree.cell(key, row));
    const key = JSON.stringify([parent, (group ?? own)?.subject, group ? null : site]);
    const place = known.get(key) ?? known.size;
    known.set(key, (placeOf[row] = place));
    parents[place] = parent ?? null;
    codes[place] = group ?? own;
    (entries[place] ??= []).push(row);
    (members[place] ??= []).push(row);
  }
  const isOfSelf = (key: string): boolean => /^self_|^intensity$|^gflops$/.test(key);
  const sums = tree.summed(entries, (key) => (isOfSelf(key) ? members : entries));
  const siteCell = (key: string) => (row: number) =>
    codes[row]?.kind === "group" ? null : sums.cell(key, row);
  return withQuotients(sums)
    .withCodes((row) => codes[row])
    .with("parent", (row) => parents[row] ?? null)
    .with("call_file", siteCell("call_file"))
    .with("call_line", siteCell("call_line"))
    .with("inlined", siteCell("inlined"));
}

/** The name of each process or group of processes, and which of them each member belongs to. */
export function processesOf(
  result: Result,
  by: ProcessGrouping,
): { names: string[]; of: number[] } {
  const members = result.data.table("members");
  const own = members.rows().map((row) => {
    if (by === "each") return members.text("name", row);
    return by === "node" ? `node ${members.text("host", row)}` : "all processes";
  });
  const indices = new Map([...new Set(own)].map((name, index) => [name, index]));
  return { names: [...indices.keys()], of: own.map((name) => indices.get(name) ?? 0) };
}

/** A tree of two levels: each function, and beneath it the share of each process. */
export function loadBalance(result: Result, closed: string[], by: ProcessGrouping): Table {
  const shares = chosen(result.table("shares"), result.groupShares, closed);
  const processes = processesOf(result, by);
  const processOf = (row: number): number => processes.of[shares.number("member", row) ?? 0] ?? 0;
  const functions = [...groupBy(shares.rows(), (row) => shares.code(row)).values()];
  const lists = [...functions];
  const parents: (number | null)[] = functions.map(() => null);
  const children = functions.map((rows, parent) =>
    [...groupBy(rows, processOf).values()].map((list) => {
      parents.push(parent);
      return lists.push(list) - 1;
    }),
  );

  const count = processes.names.length;
  const sums = shares.summed(lists);
  const position = (row: number): number | null =>
    row < functions.length ? null : processOf(lists[row]?.[0] ?? 0);
  // A process that never ran a function counts as zero.
  const spread = (get: (times: number[]) => number | null) => (row: number) => {
    if (sums.number("self_time", row) === null) return null;
    const times = children[row]?.map((child) => sums.number("self_time", child) ?? 0);
    return times ? get(times) : null;
  };
  const most = (times: number[]): number => times.reduce((x, y) => Math.max(x, y));
  const least = (times: number[]): number =>
    times.length < count ? 0 : times.reduce((x, y) => Math.min(x, y));
  const mean = (times: number[]): number => total(times, (time) => time) / count;
  const imbalance = (times: number[]): number | null =>
    most(times) ? Math.max(0, 100 * (most(times) / mean(times) - 1)) : null;
  const allSamples = sums.columns.get("self_time")?.samples;
  const samples = allSamples && ((row: number) => Math.floor(allSamples(row) / count));
  return withQuotients(sums)
    .with("parent", (row) => parents[row] ?? null)
    .with("position", position)
    .with("min_time", spread(least), { unit: "seconds", samples })
    .with("mean_time", spread(mean), { unit: "seconds", samples })
    .with("max_time", spread(most), { unit: "seconds", samples })
    .with("imbalance", spread(imbalance), { unit: "percent", samples });
}

/** The callers and callees of `subject`. The figures are those of the called function. */
export function callGraph(tree: Table, subject: string): { callers: Table; callees: Table } {
  const holders: number[] = []; // the nearest function at or above each row
  const callerRow = (row: number): number => holders[tree.number("parent", row) ?? -1] ?? -1;
  const callerOf = (row: number): Code | undefined =>
    callerRow(row) < 0 ? undefined : tree.code(callerRow(row));
  for (let row = 0; row < tree.size; ++row) {
    holders[row] = tree.code(row)?.kind === "loop" ? callerRow(row) : row;
  }
  // Whether the same caller reached the same callee further up, where this total is counted.
  const repeats = (row: number): boolean => {
    for (let at = callerRow(row); at >= 0; at = callerRow(at)) {
      if (tree.code(at) === tree.code(row) && callerOf(at) === callerOf(row)) return true;
    }
    return false;
  };
  const edges = (ownOf: Table["code"], otherOf: Table["code"]): Table => {
    const rows = tree.rows().filter((row) => ownOf(row)?.subject === subject && otherOf(row));
    const byOther = groupBy(rows, otherOf);
    const others = [...byOther.keys()];
    const lists = [...byOther.values()];
    const outermost = lists.map((list) => list.filter((row) => !repeats(row)));
    const sums = tree.summed(lists, (key) => (/^(total|wait|mpi)_/.test(key) ? outermost : lists));
    return withQuotients(sums)
      .withCodes((row) => others[row])
      .without("parent");
  };
  const calleeOf = (row: number): Code | undefined =>
    tree.code(row)?.kind === "loop" ? undefined : tree.code(row);
  return { callers: edges(tree.code, callerOf), callees: edges(callerOf, calleeOf) };
}
