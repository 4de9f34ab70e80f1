// What the page shows: one result, or A and B. src/views/page/page_data.hpp is the other half of this
// contract.
import { baseName } from "../names";
import { Sheet, type SheetOptions } from "./sheet";
import { type Code, Table, total } from "./table";

/** A view that needs data which a result may lack. */
export type OptionalView =
  "bottlenecks" | "access" | "locality" | "dependencies" | "messages" | "advice";

function codesOf(table: Table, subjectOf: (code: Code) => string): Code[] {
  return table.rows().map((row) => {
    const index = table.number("code", row) ?? 0;
    const functionKind = table.text("function_kind", row);
    const code: Code = {
      subject: "",
      id: table.text("id", row),
      index,
      kind: functionKind === "region" ? "region" : table.text("kind", row),
      functionKind,
      isPython: table.text("language", row) === "python",
      name: table.text("name", row),
      function: table.text("function", row),
      file: table.text("file", row),
      line: table.number("line", row) ?? 0,
      via: table.number("via", row) ?? 0,
      twin: table.text("twin", row),
      module: table.text("module", row),
      group: table.text("group", row),
    };
    code.subject = subjectOf(code);
    return code;
  });
}

function linker(codes: Code[]): (table: Table) => Table {
  const byIndex = new Map(codes.map((code) => [code.index, code]));
  const indexOf = (table: Table, row: number): number =>
    table.number("code", row) ?? Number.parseInt(table.text("row_id", row).slice(1));
  return (table) => table.withCodes((row) => byIndex.get(indexOf(table, row)));
}

/** Drops the rows whose code an abridged page has left out. */
const named = (table: Table): Table => table.where((row) => !!table.code(row));

export class Result {
  readonly summary: Table;
  readonly codes: Table;
  readonly codeList: Code[];
  /** Parents come first, and `parent` is a row. */
  readonly contexts: Table;
  readonly groups: Table;
  readonly groupList: Code[];
  /** These give a table the codes that its `code` column names, of functions or of groups. */
  readonly link: (table: Table) => Table;
  readonly linkGroups: (table: Table) => Table;

  constructor(
    readonly data: Table,
    subjectOf: (code: Code) => string,
  ) {
    this.summary = data.table("summary");
    this.codeList = codesOf(data.table("codes"), subjectOf);
    this.link = linker(this.codeList);
    this.codes = this.table("codes");

    const contexts = this.table("contexts");
    const absolute = (key: string) => (row: number) => {
      const distance = contexts.number(key, row);
      return distance === null ? null : row + distance;
    };
    this.contexts = contexts
      .with("parent", absolute("parent"))
      .with("context", absolute("context"));

    // Rows that belong to no group, such as [eaves], are in both lists.
    const ungrouped = new Set(this.codeList.filter((code) => !code.group).map((code) => code.name));
    this.groupList = codesOf(data.table("groups"), (code) => `G${code.name}`)
      .filter((code) => code.kind === "function" && !ungrouped.has(code.name))
      .map((code) => ({ ...code, kind: "group", group: code.name }));
    this.linkGroups = linker(this.groupList);
    this.groups = this.linkGroups(data.table("groups"));
  }

  /** Returns a table whose `code` column names functions and loops, linked to those. */
  table(key: string): Table {
    return this.link(this.data.table(key));
  }

  view(name: OptionalView): Table {
    return this.link(this.data.table(name).table("rows"));
  }

  /** How many contexts an abridged page has left out. */
  get folded(): number {
    return total(this.contexts.rows(), (row) => this.contexts.number("folded", row));
  }

  /** The name of its folder. */
  get name(): string {
    return baseName(this.data.text("name").replace(/\/+$/, ""));
  }

  /** `eaves report` for this result, to put options after. */
  get reportCommand(): string {
    return this.data.text("report_command");
  }
}

export class Report {
  readonly results: [Result] | [Result, Result];
  readonly isComparison: boolean;
  /** The figures of a function or loop, with the keys of their columns. Either key may be empty. */
  readonly figures: { title: string; self: string; total: string }[];
  /** The side that describes the rows of its sheets. It follows the operation. */
  describingSide = 0;
  private readonly subjects = new Map<string, (Code | undefined)[]>();
  private readonly sheets = new Map<string, Sheet>();

  constructor(readonly data: Table) {
    const a = new Result(data.table("a"), (code) => code.id);
    this.isComparison = data.columns.has("b");
    const all = data.table("figures").table("all");
    this.figures = all.rows().map((row) => ({
      title: all.text("title", row),
      self: all.text("self", row),
      total: all.text("total", row),
    }));
    const partners = data.table("partners");
    const idInA = new Map<number | null, string>(a.codeList.map((code) => [code.index, code.id]));
    const subjectInB = (code: Code): string =>
      idInA.get(partners.number("code", code.index)) ?? `b${code.id}`;
    this.results = this.isComparison ? [a, new Result(data.table("b"), subjectInB)] : [a];

    this.results.forEach((result, side) => {
      for (const code of [...result.codeList, ...result.groupList]) {
        const sides = this.subjects.get(code.subject) ?? this.results.map(() => undefined);
        sides[side] = code;
        this.subjects.set(code.subject, sides);
      }
    });
  }

  /** For each result, its code of that subject, if it has one. */
  codesOf(subject: string | undefined): (Code | undefined)[] {
    return this.subjects.get(subject ?? "") ?? [];
  }

  /** The rows of a table of each result, side by side. */
  join(tables: Table[], options: SheetOptions = {}): Sheet {
    const notablePercent = this.data.number("notable_percent") ?? 0;
    return new Sheet(tables, {
      describingSide: () => this.describingSide,
      notablePercent,
      ...options,
    });
  }

  /** The paired rows of a table of each result. It is made once for each `name`. */
  sheet(name: string, tableOf = (result: Result): Table => named(result.table(name))): Sheet {
    const sheet = this.sheets.get(name) ?? this.join(this.results.map(tableOf));
    this.sheets.set(name, sheet);
    return sheet;
  }

  view(name: OptionalView): Sheet {
    return this.sheet(name, (result) =>
      name === "locality" || name === "dependencies" ? named(result.view(name)) : result.view(name),
    );
  }

  get bottomUp(): Sheet {
    return this.sheet("codes", (result) => result.codes);
  }

  get topDown(): Sheet {
    return this.sheet("contexts", (result) => result.contexts);
  }
}
