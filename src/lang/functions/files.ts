import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, normalize, posix, relative, resolve, sep } from "node:path";
import { homedir } from "node:os";
import { codeOf } from "../../base/diagnostic.js";
import { setValue } from "../../values/set.js";
import { BOOL, setType, STRING } from "../../values/types.js";
import { stringValue } from "../../values/value.js";
import { fromUtf8, keepingMarks, text, textAt, textFunction, type FunctionTable } from "./arguments.js";
import { fileProblem, refusal, type FunctionContext, type FunctionError } from "./function.js";
import { matchingFiles } from "./glob.js";

const withSlashes = (path: string): string => path.replaceAll(sep, "/");
const withoutEndSeparator = (path: string): string =>
  path.endsWith(sep) && dirname(path) !== path ? path.slice(0, -1) : path;

function expandHome(path: string, { env }: FunctionContext): string {
  if (!path.startsWith("~")) return path;
  if (!/^~($|[/\\])/.test(path)) throw refusal("~ can stand only for your own home folder", 0);
  return withoutEndSeparator(join(env.HOME || env.USERPROFILE || homedir(), path.slice(1)));
}

const locate = (path: string, context: FunctionContext): string => resolve(context.dir, expandHome(path, context));

function unreadable(path: string, error: unknown): FunctionError {
  const code = codeOf(error);
  if (code === "EISDIR") return fileProblem(path, "is a folder, not a file");
  if (code !== "ENOENT") return fileProblem(path, `cannot be read (${code ?? "unknown cause"})`);
  return fileProblem(path, "does not exist; a file must be there before the run starts, not be made by it");
}

/** Throws FunctionError, blaming the first argument. */
export function readFileBytes(path: string, context: FunctionContext): Buffer {
  const location = locate(path, context);
  try {
    return readFileSync(location);
  } catch (error) {
    throw unreadable(path, error);
  }
}

const readTextFile = (path: string, context: FunctionContext): string =>
  fromUtf8(readFileBytes(path, context), "the file is not UTF-8 text; filebase64 reads any bytes");

function fileExists(path: string, context: FunctionContext): boolean {
  const location = locate(path, context);
  try {
    if (statSync(location).isFile()) return true;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw unreadable(path, error);
  }
  throw fileProblem(path, "is not a regular file");
}

export const FILE_FUNCTIONS: FunctionTable = {
  file: keepingMarks(textFunction(["path"], (path, _, context) => readTextFile(path, context))),
  filebase64: keepingMarks(
    textFunction(["path"], (path, _, context) => readFileBytes(path, context).toString("base64")),
  ),
  fileexists: keepingMarks(textFunction(["path"], (path, _, context) => fileExists(path, context), BOOL)),
  fileset: keepingMarks({
    parameters: [text("path"), text("pattern")],
    returns: setType(STRING),
    call(args, { dir }) {
      const root = resolve(dir, textAt(args, 0));
      // The path is part of the pattern too, but the stack's own folder is not.
      const files = matchingFiles(dir, posix.join(withSlashes(relative(dir, root)), textAt(args, 1)));
      return setValue(
        STRING,
        Array.from(files, (file) => stringValue(withSlashes(relative(root, file)) || ".")),
      );
    },
  }),
  abspath: textFunction(["path"], (path, _, { dir }) => withSlashes(resolve(dir, path))),
  pathexpand: textFunction(["path"], (path, _, context) => expandHome(path, context)),
  basename: textFunction(["path"], (path) => basename(path) || (path === "" ? "." : sep)),
  // Unlike Node's, this takes a path that ends in a separator as the folder itself.
  dirname: textFunction(["path"], (path) => withoutEndSeparator(normalize(dirname(`${path}x`)))),
};
