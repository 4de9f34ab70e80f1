// All about one function or loop, in one calling context or in all.
import type { JSX } from "preact";

import { AccountsOf } from "../Bottlenecks";
import { jointName, letterOf, type Operation, type Sheet } from "../data/sheet";
import { type Code, type Table, total } from "../data/table";
import { counted, fittedName, format, place, shareOf, shortName } from "../format";
import { type Fact, Facts, rateFacts } from "../roofline/Tooltip";
import { useApp } from "../state";
import { Empty, Icon } from "../ui/controls";
import { exactText, Splits, Value } from "../ui/figures";
import { instancesOf, selectContext, shareOfContext } from "./contexts";

const mostContexts = 12;

function Figures({
  sheet,
  row,
  isLoop,
}: {
  sheet: Sheet;
  row: number;
  isLoop: boolean;
}): JSX.Element {
  const { report, operation } = useApp();
  const pairs = report.figures
    .filter(({ self, total }) => self && total)
    .map(({ title, self, total }) => [title, self, total] as const);
  const singles = report.figures
    .filter(({ self, total }) => !self && sheet.weight(total, row) > 0)
    .map(({ total: key }): [string, string] => [
      isLoop && key === "calls" ? "Entries" : (sheet.column(key)?.title ?? key),
      key,
    ]);
  const cell = (key: string, op: Operation): JSX.Element => (
    <td key={key + op} data-key={key} title={exactText(sheet, key, row)}>
      {key && <Value figure={sheet.figure(key, row, op)} />}
    </td>
  );
  const ops: Operation[] = ["A", "B", ...(operation.length > 1 ? [operation] : [])];
  const lines: [string, JSX.Element[]][] = report.isComparison
    ? [
        ...pairs.flatMap(([title, self, all]): [string, string][] => [
          [`${title}, self`, self],
          [`${title}, total`, all],
        ]),
        ...singles,
      ].map(([title, key]) => [title, ops.map((op) => cell(key, op))])
    : [...pairs, ...singles.map(([title, key]) => [title, "", key] as const)].map(
        ([title, ...keys]) => [title, keys.map((key) => cell(key, "A"))],
      );
  return (
    <table class="figures">
      <thead>
        <tr>
          <td />
          {(report.isComparison ? ops : ["Self", "Total"]).map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {lines.map(([title, cells]) => (
          <tr key={title}>
            <th>{title}</th>
            {cells}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Mix({ table }: { table: Table }): JSX.Element {
  const { units } = useApp();
  const count = (key: string, row: number): number => table.number(`${key}_instructions`, row) ?? 0;
  const extent = count("self", 0) > 0 ? "self" : "total";
  const whole = total(table.rows(), (row) => count(extent, row));
  return (
    <>
      <h3>
        Instruction mix <small>{extent}</small>
      </h3>
      <table class="figures">
        <tbody>
          {table
            .rows()
            .filter((row) => count(extent, row) > 0)
            .map((row) => (
              <tr key={row}>
                <th>{table.text("name", row)}</th>
                <td>{format(count(extent, row), "count", units)}</td>
                <td class="barred">
                  <i class="fill" style={{ "--share": String(count(extent, row) / whole) }} />
                  <span class="value">{shareOf(count(extent, row), whole)}</span>
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </>
  );
}

function Details({
  side,
  code,
  context,
}: {
  side: number;
  code: Code;
  context: number | null;
}): JSX.Element {
  const { report } = useApp();
  const result = report.results[side] ?? report.results[0];
  const table = result.table("analytics");
  const row = table
    .rows()
    .find((at) => table.code(at) === code && table.number("context", at) === context);
  const whose = report.isComparison ? ` in ${letterOf(side)}` : "";
  if (row === undefined) {
    return (
      <p class="note">
        The page has no instruction mix for so light a row.{" "}
        <code>
          {result.reportCommand} --of {code.id}
        </code>{" "}
        has.
      </p>
    );
  }
  const lanes = table.number("lane_use_percent", row);
  const laneFacts: Fact[] =
    lanes === null ? [] : [["Lane use", `${format(lanes, "percent")} of masked lanes`]];
  const splits = table.table("splits", row);
  return (
    <>
      {splits.size > 0 && (
        <>
          <h3>
            Floating point{whose}{" "}
            <small>{table.cell("by_total", row) ? "total, as it does none itself" : "self"}</small>
          </h3>
          <Facts facts={[...rateFacts(table, row), ...laneFacts]} />
          <Splits table={splits} />
        </>
      )}
      <Mix table={table.table("mix", row)} />
    </>
  );
}

function Contexts({ instances, current }: { instances: number[]; current?: number }): JSX.Element {
  const app = useApp();
  const tree = app.report.topDown;
  const callers = (row: number): string[] => {
    const names = [row, ...tree.ancestors(row)].flatMap((at) => {
      const code = tree.code(at);
      return code && code.kind !== "loop" ? [fittedName(code.name, 32)] : [];
    });
    return names.length > 1 ? names.slice(1, 8) : ["at the root"];
  };
  const site = (row: number): string => {
    const call = [row, ...tree.ancestors(row)].find((at) => tree.code(at)?.kind !== "loop") ?? row;
    return place(tree.text("call_file", call), tree.text("call_line", call));
  };
  return (
    <>
      <h3>
        Calling contexts <small>share of its {shareOfContext(app, instances[0] ?? 0).of}</small>
      </h3>
      <ul class="contexts">
        {instances.slice(0, mostContexts).map((row) => (
          <li key={row}>
            <button
              aria-pressed={row === current}
              onClick={() => {
                selectContext(app, row);
                app.set({ tab: "survey" });
              }}
            >
              <span>
                {callers(row)[0]}{" "}
                <span class="faint">{[site(row), ...callers(row).slice(1)].join(" ← ")}</span>
              </span>
              {shareOfContext(app, row).percent}
            </button>
          </li>
        ))}
      </ul>
      {instances.length > mostContexts && (
        <p class="note">
          The tree marks the other {format(instances.length - mostContexts, "count")}.
        </p>
      )}
    </>
  );
}

export function Analytics({
  subject,
  context,
}: {
  subject?: string;
  context?: number;
}): JSX.Element {
  const app = useApp();
  const { bottomUp, topDown } = app.report;
  const [sum] = bottomUp.rowsOf(subject);
  const code = sum === undefined ? undefined : bottomUp.code(sum);
  if (sum === undefined || !code) return <Empty>Select a function or loop.</Empty>;

  const [sheet, row] = context === undefined ? [bottomUp, sum] : [topDown, context];
  const side = sheet.sideOf(row);
  const codes = app.report.codesOf(subject);
  const contexts = bottomUp.number("contexts", sum, side) ?? 0;
  const instances = instancesOf(topDown, subject);
  const share = context === undefined ? undefined : shareOfContext(app, context);
  let scope = `The sum over all ${counted(contexts, "calling context")}`;
  if (share)
    scope = `One of ${counted(contexts, "calling context")}, with ${share.percent} of its ${share.of}`;
  if (contexts === 1) scope = "Its only calling context";
  const name = jointName(codes.map((each) => each && shortName(each.name, 120).join("")));
  const where =
    code.kind === "loop"
      ? [
          `in ${shortName(code.function, 80).join("")}`,
          code.via ? `inlined at line ${code.via}` : "",
        ]
      : [place(code.file, code.line)];
  return (
    <div class="analytics" tabIndex={0}>
      <h2 title={code.name}>
        <Icon name={code.kind} />
        {name}
      </h2>
      <p class="note" title={code.file}>
        {[...where, code.module].filter(Boolean).join(" · ")}
      </p>
      <p class={`extent ${share && contexts > 1 ? "one" : ""}`}>
        {scope}
        {share && contexts > 1 && (
          <button class="link" onClick={() => app.select(subject)}>
            Show all
          </button>
        )}
      </p>
      <Figures sheet={sheet} row={row} isLoop={code.kind === "loop"} />
      <AccountsOf
        all={(app.report.results[side] ?? app.result).view("bottlenecks")}
        code={codes[side] ?? code}
      />
      <Details
        side={side}
        code={codes[side] ?? code}
        context={
          context === undefined || contexts === 1 ? null : topDown.number("context", context, side)
        }
      />
      {instances.length > 0 && <Contexts instances={instances} current={context} />}
    </div>
  );
}
