// Bundles the report's page, layout library included, into the constants that src/render/report/html.ts declares.
import { build } from "esbuild";
import { root } from "./checkout.js";

const bundle = (name) =>
  build({
    absWorkingDir: root,
    entryPoints: [`src/render/report/page/${name}`],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    target: "es2022",
    logLevel: "warning",
  });

/** Gives esbuild's `define`, and the record of what went in. */
export async function bundleReportPage() {
  const [script, style] = await Promise.all([bundle("main.ts"), bundle("style.css")]);
  const literal = ({ outputFiles }) => JSON.stringify(outputFiles[0].text);
  return {
    define: { REPORT_SCRIPT: literal(script), REPORT_STYLE: literal(style) },
    metafiles: [script.metafile, style.metafile],
  };
}
