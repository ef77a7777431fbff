// Builds the package into dist/.
// Given a folder, it quickly builds only the command line, into that folder. That build needs node_modules to run.
import { isAscii } from "node:buffer";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { build } from "esbuild";
import { root } from "./checkout.js";
import { writeLicences } from "./licences.js";
import { bundleReportPage } from "./report-page.js";
import { withQuickSpreads } from "./spreads.js";
import { AWS_QUIET, buildVendor, commonJsStub, defineVendorFiles, moduleStub, placePackages } from "./vendor.js";

/** @import { BuildOptions, Metafile, Plugin } from "esbuild" */

const [given] = process.argv.slice(2);
const outdir = given ? resolve(given) : join(root, "dist");
const licences = join(outdir, "THIRD-PARTY-LICENSES.txt");
const vendorDir = join(outdir, "vendor");
const page = await bundleReportPage();

/** @satisfies {BuildOptions} */
const common = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20",
  legalComments: "none",
  logLevel: "warning",
};

/** @satisfies {BuildOptions} */
const commonJs = {
  ...common,
  format: "cjs",
  define: { ...page.define, ...(given ? {} : defineVendorFiles("./vendor")) },
  // `import()` becomes `require`, so that Node's ES module loader never starts.
  supported: { "dynamic-import": false },
  // Names stay, for the stack traces in bug reports.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
};

/**
 * Leaves out every operation but the one that `version` calls.
 * @type {Plugin}
 */
const onlyVersion = {
  name: "only-version",
  setup({ onResolve }) {
    onResolve({ filter: /^\.\// }, ({ kind, path }) =>
      kind === "dynamic-import" && !path.endsWith("/provider-selections.js") ? { external: true } : undefined,
    );
  },
};

const packages = placePackages(given ? undefined : commonJsStub);

/** @type {(options: BuildOptions) => Promise<Metafile>} */
async function bundle(options) {
  const { outputFiles, metafile } = await build({ ...options, metafile: true, write: false });
  for (const { path, contents, text } of outputFiles) {
    // bin/cached-start.js reads it as Latin-1. esbuild escapes all else.
    if (!isAscii(contents)) throw new Error(`${path} is not ASCII. Escape what regular expressions hold besides.`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, withQuickSpreads(text));
  }
  return metafile;
}

const buildCommandLine = () => [
  bundle({
    ...commonJs,
    entryPoints: ["src/cli/main.ts"],
    outfile: join(outdir, "cli.cjs"),
    plugins: [packages],
    // bin/rewild.js calls this function. Wrapping it here spares that a copy of the text.
    banner: { js: `(function (require, __filename) {${given ? `${AWS_QUIET} = "true";` : ""}` },
    footer: { js: "})" },
  }),
  bundle({
    ...commonJs,
    entryPoints: ["src/cli/version-main.ts"],
    outfile: join(outdir, "version.cjs"),
    plugins: [onlyVersion, packages],
  }),
];

const buildLibrary = () =>
  bundle({
    ...common,
    entryPoints: ["src/index.ts", "src/commands.ts"],
    outdir: join(outdir, "library"),
    format: "esm",
    splitting: true,
    define: { ...page.define, ...defineVendorFiles("../vendor") },
    plugins: [placePackages(moduleStub(vendorDir))],
    banner: {
      // The CommonJS packages in the bundle load Node's own modules with `require`.
      js: `import { createRequire as __createRequire } from "node:module";
import { fileURLToPath as __toPath } from "node:url";
const __filename = __toPath(import.meta.url), require = __createRequire(__filename);`,
    },
  });

/** Runs write the code caches that later ones start from. */
function fillCodeCaches() {
  const cwd = mkdtempSync(join(tmpdir(), "rewild-build-"));
  // None of the builder's own settings may reach these runs.
  const options = { cwd, env: { HOME: cwd, TF_VAR_release: "v1" } };
  try {
    cpSync(join(root, "examples/shop"), cwd, {
      recursive: true,
      filter: (path) => !/\.(tfstate[^/]*|terraform)$/.test(path),
    });
    for (const words of [["apply", "-auto-approve"], ["output"], ["destroy", "-auto-approve"]]) {
      execFileSync(process.execPath, [join(root, "bin/rewild.js"), ...words], options);
    }
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

if (given) {
  // Without this file the folder counts as not built, so a quick build is never packed.
  rmSync(licences, { force: true });
  await Promise.all(buildCommandLine());
} else {
  rmSync(outdir, { recursive: true, force: true });
  const vendor = await buildVendor(vendorDir);
  const bundles = await Promise.all([...buildCommandLine(), buildLibrary()]);
  const { writeDeclarations } = await import("./declarations.js");
  await writeDeclarations(join(outdir, "types"), ["src/index.ts", "src/commands.ts"]);
  fillCodeCaches();
  // Last, since this file's time says when a build last finished.
  writeLicences(licences, [...page.metafiles, ...vendor, ...bundles]);
}
