// Run from the root of the repository, so that it reaches tests/web too: see scripts/lint.
import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config(
  js.configs.recommended,
  {
    files: ["web/src/**/*.{ts,tsx}"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
  { files: ["tests/web/**/*.ts"], extends: [ts.configs.recommended] },
  { files: ["web/*.js"], languageOptions: { globals: { process: "readonly", URL: "readonly" } } },
);
