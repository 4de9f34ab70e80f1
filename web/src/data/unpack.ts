// Reads what src/render/html.cpp embeds: columnar JSON, deflated, in base 64.
import { type Cell, type Column, Table, type Traits } from "./table";

interface PackedColumn extends Traits {
  key: string;
  /** A string is an index into `strings`. */
  cells: (null | boolean | number | string | string[] | PackedTable)[];
  uncertain?: boolean[];
}

interface PackedTable {
  size: number;
  columns: PackedColumn[];
}

function tableOf(packed: PackedTable, strings: string[]): Table {
  const columns = new Map<string, Column>();
  for (const { key, cells, uncertain, ...traits } of packed.columns) {
    const cell = (row: number): Cell => {
      const value = cells[row] ?? null;
      if (typeof value === "string") return strings[Number(value)] ?? "";
      const isTable = value !== null && typeof value === "object" && !Array.isArray(value);
      return isTable ? tableOf(value, strings) : value;
    };
    columns.set(key, {
      ...traits,
      cell,
      uncertain: uncertain && ((row) => uncertain[row] ?? false),
    });
  }
  return new Table(packed.size, columns);
}

export async function unpack(base64: string): Promise<Table> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) bytes[at] = text.charCodeAt(at);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const data = (await new Response(json).json()) as { table: PackedTable; strings: string[] };
  return tableOf(data.table, data.strings);
}
