// Writes the type declarations that the entry points reach, and no others.
import { dirname, join, resolve } from "node:path";
import ts from "typescript";
import { root } from "./checkout.js";

/**
 * @param {string} outDir
 * @param {string[]} entryPoints
 */
export function writeDeclarations(outDir, entryPoints) {
  const { config } = ts.readConfigFile(join(root, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, root);
  const reached = new Set(entryPoints.map((path) => join(root, path)));
  // Checking is left to `npm run typecheck`.
  const emitting = { declaration: true, emitDeclarationOnly: true, noCheck: true, outDir };
  const program = ts.createProgram([...reached], { ...options, ...emitting });

  for (const source of reached) {
    const { diagnostics } = program.emit(program.getSourceFile(source), (path, text) => {
      ts.sys.writeFile(path, text);
      for (const { fileName } of ts.preProcessFile(text).importedFiles) {
        if (fileName.startsWith(".")) reached.add(resolve(dirname(source), fileName.replace(/\.js$/, ".ts")));
      }
    });
    const [problem] = diagnostics;
    if (problem) throw new Error(`${source}: ${ts.flattenDiagnosticMessageText(problem.messageText, "\n")}`);
  }
}
