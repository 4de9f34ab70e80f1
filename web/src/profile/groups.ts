// The groups that the function profile has closed on each side, and the menus that change them.
import { type ProcessGrouping, processGroupings } from "../data/grouping";
import { letterOf } from "../data/sheet";
import type { Code } from "../data/table";
import { type App, oneOf, type State } from "../state";
import type { MenuItem, MenuSection } from "../ui/Menu";

/** One side of a comparison, or undefined for all results. */
export type Scope = 0 | 1 | undefined;
type Setting = "closed" | "processes";

export const scopesOf = ({ report }: App): Scope[] =>
  report.isComparison ? [undefined, 0, 1] : [undefined];

const sidesIn = ({ report }: App, scope: Scope): number[] =>
  scope === undefined ? report.results.map((_, side) => side) : [scope];

const titled = (title: string, scope: Scope): string =>
  scope === undefined ? title : `${title} in ${letterOf(scope)}`;

const chosen = ({ state }: App, setting: Setting, side: number): string | undefined =>
  state[`${setting}${letterOf(side)}`] ?? state[setting];

const choice = (setting: Setting, scope: Scope, value: string): State =>
  scope === undefined
    ? { [setting]: value, [`${setting}A`]: undefined, [`${setting}B`]: undefined }
    : { [`${setting}${letterOf(scope)}`]: value };

function allGroups({ report }: App): string[] {
  return [
    ...new Set(report.results.flatMap((result) => result.groupList.map((group) => group.name))),
  ].sort();
}

/** The names are sorted. Until the user chooses, a side has the command line's grouping. */
export function closedGroups(app: App, side: number): string[] {
  const names =
    chosen(app, "closed", side)
      ?.split("/")
      .map((name) => name.replaceAll("\n", "/")) ??
    app.report.results[side]?.data.list("closed_groups");
  return allGroups(app).filter((name) => names?.includes(name));
}

export const processGrouping = (app: App, side: number): ProcessGrouping =>
  oneOf(
    chosen(app, "processes", side) ?? app.report.results[side]?.data.text("processes"),
    processGroupings,
  );

/** What `titleOf` says of all sides in the scope, or of each if they differ. */
function jointTitle(app: App, scope: Scope, titleOf: (side: number) => string): string {
  const titles = sidesIn(app, scope).map(titleOf);
  if (new Set(titles).size === 1) return titles[0] ?? "";
  return titles.map((title, side) => `${letterOf(side)}: ${title}`).join("; ");
}

export const groupingTitle = (app: App, scope?: Scope): string =>
  jointTitle(app, scope, (side) => {
    const closed = closedGroups(app, side).length;
    if (closed === 0) return "All functions";
    return closed === allGroups(app).length ? "Major groups" : "Some groups";
  });

function titleOfProcesses({ report }: App, side: number, by: ProcessGrouping): string {
  const each = report.results[side]?.data.cell("by_thread") ? "By thread" : "By rank";
  return { each, node: "By node", all: "All together" }[by];
}

export const processTitle = (app: App): string =>
  jointTitle(app, undefined, (side) => titleOfProcesses(app, side, processGrouping(app, side)));

const isAlike = (app: App, describe: (side: number) => unknown): boolean =>
  new Set(sidesIn(app, undefined).map((side) => JSON.stringify(describe(side)))).size === 1;

export const functionsFit = (app: App): boolean => isAlike(app, (side) => closedGroups(app, side));

export const processesFit = (app: App): boolean =>
  isAlike(app, (side) => titleOfProcesses(app, side, processGrouping(app, side)));

const closing = (app: App, scope: Scope, names: string[]) => (): void =>
  app.set(
    choice("closed", scope, names.map((name) => name.replaceAll("/", "\n")).join("/") || "/"),
  );

export function functionChoices(app: App, scope: Scope): MenuSection {
  const preset = (title: string, names: string[]): MenuItem => ({
    title: titled(title, scope),
    isChecked: groupingTitle(app, scope) === title,
    act: closing(app, scope, names),
  });
  return {
    title: titled("Functions", scope),
    isInOneLine: app.report.isComparison,
    items: [preset("All functions", []), preset("Major groups", allGroups(app))],
  };
}

export function processChoices(app: App, scope: Scope): MenuSection {
  const sides = sidesIn(app, scope);
  return {
    title: titled("Processes", scope),
    isInOneLine: app.report.isComparison,
    items: processGroupings.map((by) => ({
      title: titled(titleOfProcesses(app, sides[0] ?? 0, by), scope),
      isChecked: sides.every((side) => processGrouping(app, side) === by),
      act: () => app.set(choice("processes", scope, by)),
    })),
  };
}

/** `code` is that of the row under the pointer. Without one, every group is offered. */
export function functionMenu(app: App, code?: Code): MenuSection[] {
  const toggle = (name: string, scope: Scope): MenuItem => {
    const closed = closedGroups(app, scope ?? app.side);
    const isClosed = closed.includes(name);
    return {
      title: titled(`${isClosed ? "Ungroup" : "Group"} ${name}`, scope),
      act: closing(
        app,
        scope,
        isClosed ? closed.filter((other) => other !== name) : [...closed, name],
      ),
    };
  };
  const toggles = allGroups(app)
    .filter((name) => !code || name === code.group)
    .map((name) => scopesOf(app).map((scope) => toggle(name, scope)));
  return [
    ...(app.report.isComparison
      ? toggles.map((items) => ({ items, isInOneLine: true }))
      : [{ items: toggles.flat() }]),
    ...scopesOf(app).map((scope) => functionChoices(app, scope)),
  ];
}

export const processMenu = (app: App): MenuSection[] =>
  scopesOf(app).map((scope) => processChoices(app, scope));
