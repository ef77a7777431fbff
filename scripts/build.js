// Bundles the command line into dist/, or into the folder given as the first argument.
import { build } from "esbuild";
import { reportPageDefine } from "./report-page.js";

const [outdir = "dist"] = process.argv.slice(2);

await build({
  entryPoints: ["src/cli/main.ts"],
  outfile: `${outdir}/cli.cjs`,
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  packages: "external",
  define: await reportPageDefine(),
  logLevel: "warning",
});
