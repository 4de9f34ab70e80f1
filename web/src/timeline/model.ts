// One result's timeline in typed arrays. src/views/page/timeline_data.cpp writes it. Times are in
// nanoseconds.
import { range, type Table } from "../data/table";

export type Span = readonly [begin: number, end: number];

export interface Label {
  name: string;
  category: string;
  time: number;
}

export interface Wait {
  pattern: string;
  cause: string;
  /** The lane that fell behind, if it is known, and when it did. */
  lane: number | null;
  span: Span;
}

export interface Lane {
  name: string;
  /** Its intervals are those from `first` up to `last`, without that. */
  first: number;
  last: number;
  isCounted: boolean;
}

function numbers(table: Table, key: string): Float64Array {
  const values = new Float64Array(table.size);
  const cell = table.columns.get(key)?.cell;
  for (let row = 0; cell && row < table.size; ++row) values[row] = cell(row) as number;
  return values;
}

/** The first index from `first` up to `last` whose value is above `bound`. They are in order. */
function firstAbove(values: Float64Array, bound: number, first: number, last: number): number {
  while (first < last) {
    const middle = (first + last) >>> 1;
    if ((values[middle] ?? 0) > bound) last = middle;
    else first = middle + 1;
  }
  return first;
}

export class Timeline {
  readonly end: number;
  readonly lanes: Lane[] = [];
  readonly labels: Label[];
  readonly begins: Float64Array;
  readonly ends: Float64Array;
  readonly labelIds: Int32Array;
  readonly messages: Record<"sender" | "receiver" | "sent" | "length", Float64Array>;
  private readonly waits: Table;
  private readonly waitIntervals: Float64Array;

  constructor(readonly data: Table) {
    this.end = data.number("end") ?? 0;
    const labels = data.table("labels");
    this.labels = labels.rows().map((row) => ({
      name: labels.text("name", row),
      category: labels.text("category", row),
      time: 0,
    }));

    const intervals = data.table("intervals");
    this.begins = numbers(intervals, "gap");
    this.ends = numbers(intervals, "length");
    this.labelIds = new Int32Array(numbers(intervals, "label"));
    const lanes = data.table("lanes");
    let index = 0;
    for (const row of lanes.rows()) {
      const last = index + (lanes.number("intervals", row) ?? 0);
      const isCounted = lanes.cell("is_counted", row) === true;
      this.lanes.push({ name: lanes.text("name", row), first: index, last, isCounted });
      for (let time = 0; index < last; ++index) {
        const length = this.ends[index] ?? 0;
        this.begins[index] = time += this.begins[index] ?? 0;
        this.ends[index] = time += length;
        this.labelOf(index).time += length;
      }
    }

    const messages = data.table("messages");
    this.messages = {
      sender: numbers(messages, "sender"),
      receiver: numbers(messages, "receiver"),
      sent: numbers(messages, "sent"),
      length: numbers(messages, "length"),
    };
    this.waits = data.table("waits");
    this.waitIntervals = numbers(this.waits, "interval");
  }

  labelOf(interval: number): Label {
    return this.labels[this.labelIds[interval] ?? 0] as Label;
  }

  spanOf(interval: number): Span {
    return [this.begins[interval] ?? 0, this.ends[interval] ?? 0];
  }

  /** The intervals of the lane that reach into the span: from `first` up to `last`, without that. */
  within(lane: Lane, [from, to]: Span): [first: number, last: number] {
    const first = firstAbove(this.ends, from, lane.first, lane.last);
    return [first, firstAbove(this.begins, to, first, lane.last)];
  }

  intervalAt(lane: number, time: number): number | undefined {
    const own = this.lanes[lane];
    const [first, last] = own ? this.within(own, [time, time]) : [0, 0];
    return first < last ? first : undefined;
  }

  waitOf(interval: number): Wait | undefined {
    const row = firstAbove(this.waitIntervals, interval - 1, 0, this.waits.size);
    if (this.waitIntervals[row] !== interval) return undefined;
    const before = (key: string): number =>
      (this.ends[interval] ?? 0) - (this.waits.number(key, row) ?? 0);
    return {
      pattern: this.waits.text("pattern", row),
      cause: this.waits.text("cause", row),
      lane: this.waits.number("lane", row),
      span: [before("from"), before("to")],
    };
  }

  /** The time of each label in a span, on one lane or on all, the longest first. */
  profile(span: Span, lane?: number): Label[] {
    const sums = this.labels.map((label) => ({ ...label, time: 0 }));
    for (const id of lane === undefined ? range(this.lanes.length) : [lane]) {
      const [first, last] = this.within(this.lanes[id] as Lane, span);
      for (let index = first; index < last; ++index) {
        (sums[this.labelIds[index] ?? 0] as Label).time +=
          Math.min(this.ends[index] ?? 0, span[1]) - Math.max(this.begins[index] ?? 0, span[0]);
      }
    }
    return sums.filter((label) => label.time > 0);
  }
}
