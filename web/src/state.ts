// What the user has chosen. All of it is in the URL's fragment, so that a link or a reload keeps it.
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";

import type { Report, Result } from "./data/report";
import { type Operation, operations } from "./data/sheet";
import type { Units } from "./format";

/** A key that is absent has its default. */
export type State = Partial<
  Record<
    | "tab"
    | "selected" // a subject, as in Code
    | "context" // one of its contexts, such as C45
    | "line" // in the source pane, as PATH:LINE
    | "pane"
    | "tree"
    | "profile"
    | "closed" // groups, with slashes between them
    | "processes"
    | "closedA" // these four stand in for the two above on one side of a comparison
    | "closedB"
    | "processesA"
    | "processesB"
    | "op"
    | "surveyColumns"
    | "profileColumns"
    | "time"
    | "counts"
    | "theme",
    string
  >
>;

export interface App {
  report: Report;
  state: State;
  operation: Operation;
  /** The result to show where there is room for one: B, unless the operation is A. */
  side: number;
  result: Result;
  units: Units;
  set: (change: State) => void;
  /** Selects a function or loop in all its contexts. */
  select: (subject: string | undefined, change?: State) => void;
}

export const AppContext = createContext<App>(undefined as never);
export const useApp = (): App => useContext(AppContext);

/** `value` if it is one of `choices`, and else the first of them. */
export const oneOf = <T extends string>(value: string | undefined, choices: readonly T[]): T =>
  choices.find((choice) => choice === value) ?? (choices[0] as T);

const stateOfViews: Record<string, State> = {
  "top-down": { tab: "survey" },
  analytics: { tab: "survey" },
  lines: { tab: "survey", pane: "source" },
  bottlenecks: { tab: "bottlenecks" },
  roofline: { tab: "roofline" },
  access: { tab: "access" },
  locality: { tab: "access" },
  dependencies: { tab: "dependencies" },
  advice: { tab: "advice" },
  timeline: { tab: "timeline" },
  waits: { tab: "timeline" },
  efficiency: { tab: "timeline" },
  "critical-path": { tab: "timeline" },
  balance: { tab: "profile", profile: "balance" },
  callers: { tab: "profile", profile: "graph" },
  messages: { tab: "profile", profile: "messages" },
  collectives: { tab: "profile", profile: "messages" },
};

function readState(report: Report): State {
  if (location.hash.length > 1)
    return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = report.data.text("view");
  // Bottom-up is the default view of a comparison, and so no wish of the user's.
  const start =
    view === "bottom-up" && !report.isComparison ? { tab: "survey" } : stateOfViews[view];
  return { ...start, selected: report.data.text("selected") || undefined };
}

export function useAppState(report: Report): App {
  const [state, setState] = useState(() => readState(report));
  useEffect(() => {
    const follow = (): void => setState(readState(report));
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, [report]);

  const set = (change: State): void =>
    setState((old) => {
      const next = { tab: "summary", ...old, ...change };
      const url = `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value)).toString()}`;
      if (change.tab && change.tab !== old.tab) history.pushState(null, "", url);
      else history.replaceState(null, "", url);
      return next;
    });
  const operation = report.isComparison
    ? oneOf(state.op ?? report.data.text("operation"), operations)
    : "A";
  const side = operation === "A" ? 0 : 1;
  report.describingSide = side;
  return {
    report,
    state,
    operation,
    side,
    result: report.results[side] ?? report.results[0],
    units: {
      time: oneOf(state.time, ["auto", "s", "ms", "µs"]),
      counts: oneOf(state.counts, ["short", "exact"]),
    },
    set,
    select: (selected, change) => set({ selected, context: undefined, line: undefined, ...change }),
  };
}
