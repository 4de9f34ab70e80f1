// Makes the page as one HTML file, with a marker where the data goes.
// Usage: node bundle.js SOURCE_FOLDER OUTPUT. The packages are those beside this file.
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const [sources, output] = process.argv.slice(2);
const packages = fileURLToPath(new URL("node_modules", import.meta.url));

const { outputFiles, metafile } = await build({
  entryPoints: { script: resolve(sources, "main.tsx"), style: resolve(sources, "style/index.css") },
  nodePaths: [packages],
  loader: { ".woff2": "dataurl" },
  target: "es2022",
  bundle: true,
  minify: true,
  metafile: true,
  write: false,
  outdir: "unused",
  logLevel: "warning",
});

const names = Object.keys(metafile.inputs).flatMap(
  (path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [],
);
const parts = {
  SCRIPT: outputFiles.find((file) => file.path.endsWith(".js")).text,
  STYLE: outputFiles.find((file) => file.path.endsWith(".css")).text,
  LICENCES: [...new Set(names)]
    .map((name) => `${name}\n\n${readFileSync(join(packages, name, "LICENSE"), "utf8")}`)
    .join("\n"),
};
const template = readFileSync(join(sources, "index.html"), "utf8");
writeFileSync(
  output,
  template.replace(/@(SCRIPT|STYLE|LICENCES)@/g, (_, name) => parts[name]),
);
