import { expect, test } from "vitest";
import { formatModuleSource, parseModuleSource, withoutCredentials } from "../../src/config/sources/module-source.js";
import { newestSatisfying, parseConstraints } from "../../src/config/sources/version.js";

const VERSIONS = ["1.0.0", "1.2.3", "1.2.10", "1.10.0", "2.0.0", "3.0.0-rc.1"];

test.each([
  ["", "provider", "2.0.0"],
  ["~> 1.2", "provider", "1.10.0"],
  ["~>1.2.3", "provider", "1.2.10"],
  ["~> 1", "provider", "1.10.0"],
  ["~> 1", "module", "2.0.0"],
  [">= 1, < 2, != 1.10", "provider", "1.2.10"],
  ["1", "provider", "1.0.0"],
  ["3.0.0-rc.1", "provider", "3.0.0-rc.1"],
  ["> 2", "provider", undefined],
] as const)("%s for a %s selects %s", (text, subject, expected) => {
  expect(newestSatisfying(VERSIONS, parseConstraints(text)!, subject)).toBe(expected);
});

test.each([
  ["./a/../b/", "./b"],
  ["..\\a", "../a"],
  ["a/b/c//x/", "public.example/a/b/c//x"],
  ["Private.Example:443/a/b/c", "private.example/a/b/c"],
  ["github.com/a/b", "git::https://github.com/a/b.git"],
  ["github.com/a/b/c?ref=x/y", "git::https://github.com/a/b.git//c?ref=x/y"],
  ["git@example.com:a/b.git//c?ref=v1", "git::ssh://git@example.com/a/b.git//c?ref=v1"],
  ["git::https://example.com/a.git//c?ref=v1", "git::https://example.com/a.git//c?ref=v1"],
  ["/opt/m", "file:///opt/m"],
  ["modules/a", undefined],
  ["private.example:99999/a/b/c", undefined],
  ["a/b/c//../x", undefined],
])("the module source %s is recorded as %s", (text, expected) => {
  const source = parseModuleSource(text, "public.example");
  expect(source && formatModuleSource(source)).toBe(expected);
});

test.each([
  ["git::https://u:secret@example.com/a?ref=v1&sshkey=secret", "git::https://example.com/a?ref=v1&sshkey=(hidden)"],
  ["https://secret@example.com/a.zip", "https://example.com/a.zip"],
  ["git::https://u:se/cr?et@example.com/a", "git::https://example.com/a"],
  ["u:secret@example.com/a", "example.com/a"],
  ["fatal: 'https://u:se/cret@example.com/' failed", "fatal: 'https://example.com/' failed"],
  ["git::ssh://git@example.com:22/a?ref=b@1", undefined],
  ["git@example.com:a/b.git", undefined],
  ["https://example.com:8443/@scope/a.zip", undefined],
])("the source %s is shown as %s", (text, shown) => {
  expect(withoutCredentials(text)).toBe(shown ?? text);
});
