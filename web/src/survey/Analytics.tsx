// All about one function or loop, in one calling context or in all.
import type { JSX } from "preact";

import { AccountsOf } from "../Bottlenecks";
import { isRatioOfShares } from "../columns";
import { jointName, letterOf, type Operation, type Sheet } from "../data/sheet";
import { type Code, type Table, total } from "../data/table";
import { counted, format, shareOf } from "../format";
import { fittedName, place, shortPlaces } from "../names";
import { hasCounts, whyNoCode } from "../reasons";
import { dotFacts, type Fact, Facts, rateFacts } from "../roofline/facts";
import { useApp } from "../state";
import { Empty, Icon } from "../ui/controls";
import { exactText, Splits, Value } from "../ui/figures";
import { Scroller } from "../ui/Scroller";
import { instancesOf, selectContext, shareOfContext } from "./contexts";

const mostContexts = 12;

/** Which values a roofline draws. */
export type Extent = "self" | "total";

export const dotSheets = { self: "dots", total: "total_dots" };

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
      {key && !isRatioOfShares(key, op) && <Value figure={sheet.figure(key, row, op)} />}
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

function Mix({ table, isTotal }: { table: Table; isTotal: boolean }): JSX.Element {
  const count = (key: string, row: number): number => table.number(`${key}_instructions`, row) ?? 0;
  const extent = count("self", 0) > 0 && !isTotal ? "self" : "total";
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
                <td>{format(count(extent, row), "count")}</td>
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

function Details(props: {
  side: number;
  code: Code;
  context: number | null;
  dot?: Extent;
}): JSX.Element {
  const { side, code, context, dot } = props;
  const { report } = useApp();
  const result = report.results[side] ?? report.results[0];
  const table = result.table("analytics");
  const row = table
    .rows()
    .find((at) => table.code(at) === code && table.number("context", at) === context);
  const whose = report.isComparison ? ` in ${letterOf(side)}` : "";
  if (!hasCounts(result))
    return <p class="note">This result has no counts, and so no instruction mix.</p>;
  if (code.functionKind === "overhead") return <p class="note">{whyNoCode(code)}</p>;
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
  const byTotal = table.cell("by_total", row) === true;
  const totalSplits = table.table("total_splits", row);
  const showsCallees = dot === "total" && totalSplits.size > 0;
  const splits = showsCallees ? totalSplits : table.table("splits", row);
  const lanes = showsCallees ? null : table.number("lane_use_percent", row);
  const laneFacts: Fact[] =
    lanes === null ? [] : [["Lane use", `${format(lanes, "percent")} of masked lanes`]];
  // A dot that has all of the row's FLOPs knows more: its limit, and the level that bounds it.
  const dots = result.table("dots");
  const parts = splits.rows().filter((at) => splits.text("split", at) === splits.text("split", 0));
  const flop = total(parts, (at) => splits.number("flop", at));
  const same = dots.rows().find((at) => dots.code(at) === code && dots.number("flop", at) === flop);
  const rates =
    same === undefined || context !== null ? rateFacts(table, row) : rateFacts(dots, same);
  const extent = dot === "total" ? "total" : byTotal ? "total, as it does none itself" : "self";
  return (
    <>
      {splits.size > 0 && (
        <>
          <h3>
            Floating point{whose} <small>{extent}</small>
          </h3>
          <Facts facts={[...(dot ? [] : rates), ...laneFacts]} />
          <Splits table={splits} />
        </>
      )}
      {table.table("mix", row).size > 0 && (
        <Mix table={table.table("mix", row)} isTotal={dot === "total"} />
      )}
    </>
  );
}

/** Says of the subject's dot what its tooltip does, or why it has none. */
function OwnDot({ code, extent }: { code: Code; extent: Extent }): JSX.Element {
  const { report } = useApp();
  const sheet = report.sheet(dotSheets[extent]);
  const [row] = sheet.rowsOf(code.subject);
  const [sum = -1] = report.bottomUp.rowsOf(code.subject);
  if (row === undefined) {
    let why = "it does no FLOPs";
    if (report.bottomUp.weight("total_flop", sum) > 0) {
      why =
        extent === "self"
          ? "its FLOPs lie in its loops or callees, or are MPI’s. Total has their sum"
          : "it has too little time";
    }
    return <p class="note">It has no dot: {why}.</p>;
  }
  const side = sheet.sideOf(row);
  const facts = sheet.onSides(row, dotFacts)[side] ?? [];
  const isLoopless = extent === "self" && code.kind === "function";
  return (
    <section data-dot-facts>
      <h3>
        Dot{report.isComparison && ` in ${letterOf(side)}`}{" "}
        <small>{isLoopless ? "self, outside its loops" : extent}</small>
      </h3>
      <Facts facts={facts} />
      {!sheet.cell("gflops", row) && <p class="note">It is not drawn: it got no time sample.</p>}
    </section>
  );
}

function Contexts({ instances, current }: { instances: number[]; current?: number }): JSX.Element {
  const app = useApp();
  const tree = app.report.topDown;
  const callers = (row: number): string[] => {
    const names = [row, ...tree.ancestors(row)].flatMap((at) => {
      const code = tree.code(at);
      return code && code.kind !== "loop" ? [fittedName(code.name, 24)] : [];
    });
    return names.length > 1 ? names.slice(1, 8) : ["at the root"];
  };
  const site = (row: number): string => {
    const call = [row, ...tree.ancestors(row)].find((at) => tree.code(at)?.kind !== "loop") ?? row;
    return shortPlaces(place(tree.text("call_file", call), tree.text("call_line", call)), 16);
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
              onClick={() => selectContext(app, row, "survey")}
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

/** With `dot`, it stands beside a roofline of those values. */
export function Analytics(props: {
  subject?: string;
  context?: number;
  dot?: Extent;
}): JSX.Element {
  const { subject, context, dot } = props;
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
  const name = jointName(codes.map((each) => each && fittedName(each.name, 120)));
  const where =
    code.kind === "loop"
      ? [`in ${fittedName(code.function, 80)}`, code.via ? `inlined at line ${code.via}` : ""]
      : [place(code.file, code.line)];
  return (
    <Scroller class="analytics" name="analytics" subject={subject}>
      <h2 title={code.name}>
        <Icon name={code.kind} />
        {name}
      </h2>
      <p class="note" title={code.file}>
        {[...where, code.module, code.twin && code.id].filter(Boolean).join(" · ")}
      </p>
      <p class={`extent ${share && contexts > 1 ? "one" : ""}`}>
        {scope}
        {share && contexts > 1 && (
          <button class="link" onClick={() => app.select(subject)}>
            Show all
          </button>
        )}
      </p>
      {dot && <OwnDot code={code} extent={dot} />}
      <Figures sheet={sheet} row={row} isLoop={code.kind === "loop"} />
      <AccountsOf
        all={(app.report.results[side] ?? app.result).view("bottlenecks")}
        code={codes[side] ?? code}
      />
      <Details
        side={side}
        dot={dot}
        code={codes[side] ?? code}
        context={
          context === undefined || contexts === 1 ? null : topDown.number("context", context, side)
        }
      />
      {instances.length > 0 && <Contexts instances={instances} current={context} />}
    </Scroller>
  );
}
