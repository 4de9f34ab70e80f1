// The groups that the function profile has closed, and the menus that change them.
import type { ProcessGrouping } from "../data/grouping";
import type { Result } from "../data/report";
import type { Code } from "../data/table";
import { type App, oneOf } from "../state";
import type { MenuSection } from "../ui/Menu";

/** Until the user chooses, each side has the grouping that the command line gave it. */
export function closedGroups({ state }: App, result: Result): string[] {
  const chosen = state.closed?.split("/").map((name) => name.replaceAll("\n", "/"));
  return chosen ?? result.data.list("closed_groups");
}

export const processGrouping = ({ state, report }: App): ProcessGrouping =>
  oneOf(state.processes ?? report.data.text("processes"), ["each", "node", "all"]);

function allGroups({ report }: App): string[] {
  return [
    ...new Set(report.results.flatMap((result) => result.groupList.map((group) => group.name))),
  ].sort();
}

export function groupingTitle(app: App): string {
  const closed = closedGroups(app, app.result);
  const open = allGroups(app).filter((name) => !closed.includes(name));
  if (open.length === allGroups(app).length) return "All functions";
  return open.length === 0 ? "Major groups" : "Some groups";
}

/** `code` is that of the row under the pointer. Without one, every group is offered. */
export function functionMenu(app: App, code?: Code): MenuSection[] {
  const closed = closedGroups(app, app.result);
  const all = allGroups(app);
  const close = (names: string[]) => (): void =>
    app.set({ closed: names.map((name) => name.replaceAll("/", "\n")).join("/") || "/" });
  const toggles = (code ? all.filter((name) => name === code.group) : all).map((name) =>
    closed.includes(name)
      ? { title: `Ungroup ${name}`, act: close(closed.filter((other) => other !== name)) }
      : { title: `Group ${name}`, act: close([...closed, name]) },
  );
  const preset = (title: string, names: string[]) => ({
    title,
    isChecked: groupingTitle(app) === title,
    act: close(names),
  });
  return [
    { items: toggles },
    { title: "Functions", items: [preset("All functions", []), preset("Major groups", all)] },
  ];
}

export function processMenu(app: App): MenuSection {
  const titles = {
    each: app.result.data.cell("by_thread") ? "By thread" : "By rank",
    node: "By node",
    all: "All together",
  };
  return {
    title: "Processes",
    items: Object.entries(titles).map(([processes, title]) => ({
      title,
      isChecked: processes === processGrouping(app),
      act: () => app.set({ processes }),
    })),
  };
}
