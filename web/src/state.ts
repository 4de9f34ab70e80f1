// What all tabs share: the selection and other choices, which are in the URL, and the preferences.
// kept.ts has what belongs to one part of a tab.
import { createContext } from "preact";
import { useContext, useEffect, useMemo, useReducer, useState } from "preact/hooks";

import type { Report, Result } from "./data/report";
import { type Operation, operations } from "./data/sheet";
import { setUnits, type Units } from "./format";
import { PageHistory } from "./history";
import { loadPreferences, type Preferences, savePreferences } from "./preferences";

/** A key that is absent has its default. */
export type State = Partial<
  Record<
    | "tab"
    | "selected" // a subject, as in Code
    | "context" // one of its contexts, such as C45
    | "line" // in the source pane, as PATH:LINE
    | "followed" // the subject that was last selected in all its contexts, and a serial number
    | "pane"
    | "tree"
    | "profile"
    | "closed" // groups, with slashes between them
    | "processes"
    | "closedA" // these four stand in for the two above on one side of a comparison
    | "closedB"
    | "processesA"
    | "processesB"
    | "op",
    string
  >
>;

export interface App {
  report: Report;
  history: PageHistory;
  state: State;
  /** How often the user has gone Back or Forward. */
  returns: number;
  preferences: Preferences;
  operation: Operation;
  /** The result to show where there is room for one: B, unless the operation is A. */
  side: number;
  result: Result;
  units: Units;
  /** Makes a change that Back undoes. */
  set: (change: State) => void;
  /** Selects a function or loop in all its contexts, without an entry in the history. */
  select: (subject: string | undefined, change?: State) => void;
  /** As select(), but Back returns from it. */
  goTo: (subject: string | undefined, change?: State) => void;
  prefer: (change: Preferences) => void;
}

export const AppContext = createContext<App>(undefined as never);
export const useApp = (): App => useContext(AppContext);

/** `value` if it is one of `choices`, and else the first of them. */
export const oneOf = <T extends string>(value: string | undefined, choices: readonly T[]): T =>
  choices.find((choice) => choice === value) ?? (choices[0] as T);

/** Changes whenever a subject is selected in all its contexts, even the same one again. */
export const followedOf = (state: State): string => state.followed ?? `${state.selected ?? ""}-0`;

export const followedSubject = (state: State): string => followedOf(state).replace(/-\d+$/, "");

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

function firstState(report: Report): State {
  const view = report.data.text("view");
  // Bottom-up is the default view of a comparison, and so no wish of the user's.
  const start =
    view === "bottom-up" && !report.isComparison ? { tab: "survey" } : stateOfViews[view];
  return { ...start, selected: report.data.text("selected") || undefined };
}

export function useAppState(report: Report): App {
  const history = useMemo(() => new PageHistory(firstState(report)), [report]);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [returns, countReturn] = useReducer<number, void>((count) => count + 1, 0);
  const [preferences, setPreferences] = useState(loadPreferences);
  useEffect(() => {
    const follow = (): void => {
      history.follow();
      countReturn();
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, [history]);

  const state: State = history.fields;
  const apply = (how: "push" | "amend", change: State): void => {
    history[how](change);
    redraw();
  };
  const selecting = (selected: string | undefined, change?: State): State => {
    const serial = Number(/\d+$/.exec(followedOf(history.fields))?.[0] ?? 0) + 1;
    const followed = `${selected ?? ""}-${serial}`;
    return { selected, context: undefined, line: undefined, followed, ...change };
  };
  const operation = report.isComparison
    ? oneOf(state.op ?? report.data.text("operation"), operations)
    : "A";
  const side = operation === "A" ? 0 : 1;
  report.describingSide = side;
  const units: Units = {
    time: oneOf(preferences.time, ["auto", "s", "ms", "µs"]),
    counts: oneOf(preferences.counts, ["short", "exact"]),
  };
  setUnits(units);
  return {
    report,
    history,
    state,
    returns,
    preferences,
    operation,
    side,
    result: report.results[side] ?? report.results[0],
    units,
    set: (change) => apply("push", change),
    select: (subject, change) => apply("amend", selecting(subject, change)),
    goTo: (subject, change) => apply("push", selecting(subject, change)),
    prefer: (change) => {
      savePreferences({ ...preferences, ...change });
      setPreferences({ ...preferences, ...change });
    },
  };
}
