import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Access } from "./Access";
import { AdviceTab } from "./Advice";
import { BottlenecksTab } from "./Bottlenecks";
import type { Report } from "./data/report";
import { Dependencies } from "./Dependencies";
import { Profile } from "./profile/Profile";
import { Roofline } from "./roofline/Roofline";
import { AppContext, oneOf, useAppState } from "./state";
import { Summary } from "./Summary";
import { Survey } from "./survey/Survey";
import { TimelineTab } from "./timeline/Timeline";
import { Icon, Tabs } from "./ui/controls";
import { MenuButton, operationMenu } from "./ui/Menu";
import { Settings } from "./ui/Settings";

const tabs = [
  ["summary", "Summary", Summary],
  ["roofline", "Roofline", Roofline],
  ["survey", "Survey", Survey],
  ["access", "Memory access", Access],
  ["dependencies", "Dependencies", Dependencies],
  ["profile", "Function profile", Profile],
  ["advice", "Advice", AdviceTab],
  ["timeline", "Timeline", TimelineTab],
  ["bottlenecks", "Bottlenecks", BottlenecksTab],
] as const;

export function App({ report }: { report: Report }): JSX.Element {
  const app = useAppState(report);
  const { state, set, preferences } = app;
  const [hasSettings, setHasSettings] = useState(false);
  const [tab, , Content] = tabs.find(([name]) => name === state.tab) ?? tabs[0];
  const title = report.results.map((result) => result.name).join(" → ");
  const isComplete = report.results.every((result) => result.summary.cell("complete"));

  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = oneOf(preferences.theme, prefersDark ? ["dark", "light"] : ["light", "dark"]);
  useLayoutEffect(() => {
    document.title = `${title} · Eaves`;
    document.documentElement.dataset.theme = theme;
  }, [title, theme]);
  const toggleTheme = (): void => app.prefer({ theme: theme === "dark" ? "light" : "dark" });

  // The element that had the focus has left with its tab. The keys go on working in the new one.
  const shownTab = useRef(tab);
  useLayoutEffect(() => {
    if (shownTab.current !== tab && document.activeElement === document.body) {
      const first = (selector: string): HTMLElement | null => document.querySelector(selector);
      (first(".listing") ?? first(".pane .grid") ?? first('main [tabindex="0"]'))?.focus();
    }
    shownTab.current = tab;
  }, [tab]);

  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const isBusy = (event.target as Element).closest("input, select, textarea, dialog");
      if (isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
      const numbered = tabs[Number(event.key) - 1];
      if (numbered) set({ tab: numbered[0] });
      if (event.key !== "/") return;
      event.preventDefault();
      const pane = (event.target as Element).closest(".pane");
      const search = "input[type=search]";
      (
        pane?.querySelector<HTMLElement>(search) ?? document.querySelector<HTMLElement>(search)
      )?.focus();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <AppContext.Provider value={app}>
      <header>
        <span class="brand">
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M1 14 8 4h7" />
          </svg>
          Eaves
        </span>
        <Tabs
          label="Report"
          choices={tabs.map(([name, heading]) => [name, heading])}
          value={tab}
          onChange={(name) => set({ tab: name })}
        />
        <span class="note grow" title={title}>
          {title}
        </span>
        {!isComplete && <span class="badge warning">Incomplete</span>}
        {report.isComparison && (
          <MenuButton title={app.operation} sections={[operationMenu(app)]} />
        )}
        <button class="tool" title="Light or dark" onClick={toggleTheme}>
          <Icon name="theme" />
        </button>
        <button class="tool" title="Settings" onClick={() => setHasSettings(true)}>
          <Icon name="settings" />
        </button>
      </header>
      <main>
        <Content />
      </main>
      {hasSettings && <Settings onClose={() => setHasSettings(false)} />}
    </AppContext.Provider>
  );
}
