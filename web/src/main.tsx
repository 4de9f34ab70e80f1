import { render } from "preact";

import { App } from "./App";
import { Report } from "./data/report";
import { unpack } from "./data/unpack";
import { setDistinctions } from "./names";

async function start(root: HTMLElement): Promise<void> {
  try {
    // Labels are measured, so the font must be there first.
    const [data] = await Promise.all([
      unpack(document.getElementById("data")?.textContent ?? ""),
      document.fonts.load("1em Inter"),
    ]);
    setDistinctions(data.table("distinctions"));
    render(<App report={new Report(data)} />, root);
  } catch (error) {
    root.textContent = `This report cannot be shown: the file is damaged, or the browser too old (${String(error)}).`;
  }
}

void start(document.getElementById("app") ?? document.body);
