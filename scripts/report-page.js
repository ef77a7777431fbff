// Bundles the report's page, layout library included, into the constants that src/render/report/html.ts declares.
import { build } from "esbuild";
import { root } from "./checkout.js";

/** @param {string} name */
async function bundle(name) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [`src/render/report/page/${name}`],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    target: "es2022",
    logLevel: "warning",
  });
  return { literal: JSON.stringify(outputFiles.map(({ text }) => text).join("")), metafile };
}

/** Gives esbuild's `define`, and the record of what went in. */
export async function bundleReportPage() {
  const [script, style] = await Promise.all([bundle("main.ts"), bundle("style.css")]);
  return {
    define: { REPORT_SCRIPT: script.literal, REPORT_STYLE: style.literal },
    metafiles: [script.metafile, style.metafile],
  };
}
