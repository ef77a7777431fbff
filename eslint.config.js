import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** Each folder of src/ imports only from those before it. */
const LAYERS = [
  "base",
  "values",
  "secrets",
  "addresses",
  "hcl",
  "lang",
  "config",
  "references",
  "state",
  "backends",
  "providers",
  "install",
  "clouds",
  "evaluate",
  "clients",
  "prior",
  "inventory",
  "plan",
  "order",
  "apply",
  "run",
  "stacks",
  "testing",
  "commands",
  "render",
];

const forbid = (files, regex, message, allowTypeImports = false) => ({
  files: [files],
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message, allowTypeImports }] }] },
});

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { rules: { "no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  { files: ["bin/*.js"], languageOptions: { sourceType: "commonjs" } },
  { files: ["test/**/*.ts"], extends: [tseslint.configs.recommended] },
  {
    files: ["src/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    linterOptions: { noInlineConfig: true },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-non-null-assertion": "error",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
      "no-console": "error",
      // The engine has a Request of its own, which must not be taken for this one.
      "no-restricted-globals": ["error", "Request"],
      "no-duplicate-imports": "error",
      "no-nested-ternary": "error",
    },
  },
  LAYERS.map((layer, index) =>
    forbid(
      `src/${layer}/**`,
      `^(\\.\\./)+((${[...LAYERS.slice(index + 1), "cli"].join("|")})/|(api|index|commands)\\.js$)`,
      `${layer}/ imports only from the layers before it.`,
    ),
  ),
  forbid(
    "src/cli/**",
    `^(\\.\\./)+(${LAYERS.filter((layer) => layer !== "base" && layer !== "render").join("|")})/`,
    "The command line reaches the engine only through api.ts and index.ts.",
    true,
  ),
);
