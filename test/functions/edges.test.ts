import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { expect, test } from "vitest";
import { calls, differences, literal } from "./oracle.js";

const texts = (...list: string[]) => list.map(literal);
const words = (list: string) => texts(...list.trim().split(/\s+/));

const TEXTS = texts(
  "",
  " a\u00a0\u0085",
  "\ufeffa\r\n\r",
  "straße ǆ ᾳ ᾀ ŉ ა",
  "İSTANBUL ΟΔΟΣ",
  "o'neil foo_bar 3rd é-é\u2003x«y",
  "a👍🏽e\u0301🇩🇪🇫🇷\r\n",
  "a+b c/~*'()%41",
  "한글 क्षि",
);
const PATTERNS = texts(
  "",
  "a*",
  "a|",
  "\\b",
  "^",
  "$",
  "(?m)$",
  "(a)|(b)",
  "(?P<x>a)(?P<y>z)?",
  "(?<x>.)",
  ".",
  "[^a]",
  "(?i)É",
  "\\pL",
  "\\C",
  "a{1001}",
  "a**",
  "\\8",
  "[[:word:]]+",
  "(?P<x>a)(b)",
  "x*?",
  "[a-\\d]",
  "\\Z",
);
const TIMES =
  words(`2024-02-29T23:05:09Z 0001-01-01T00:00:00+23:59 9999-12-31T23:59:59.9999999999-00:30 1969-12-31T12:00:00.5+00:00 2023-02-29T00:00:00Z
  2024-01-01T1:00:00Z 2024-01-01T01:00:00,5Z 2024-01-01t01:00:00z 2024-01-01T24:00:00Z 2024-01-01T00:00:60Z 2024-01-01T00:00:00+24:00 2024-13-01T00:00:00Z 0000-01-01T00:00:00Z`);
const PREFIXES =
  words(`10.1.2.3/16 0.0.0.0/0 0.0.0.0/8 255.255.255.0/24 10.0.0.1/32 010.001.0.0/016 10.0.0.0/33 10.0.0/8 10.0.0.0 ::/0 fd00::/56 1:0:0:2:0:0:0:3/128
  1:0:0:2:0:0:3:0/120 ::ffff:10.0.0.0/112 ::1.2.3.4/120 1:2:3:4:5:6:7::/112 1::2::3/64 00001::/16 fe80::1%eth0/64 A0:0:10::/48`);
const PATHS = texts(
  "",
  ".",
  "..",
  "/",
  "//",
  "a",
  "a/",
  "a//b/../c/",
  "/a",
  "../a/.",
  "~",
  "~/",
  "~/a/../b",
  "~bob/a",
  "d/a.txt",
  "d",
  "d/a.txt/x",
  "d/bom.txt",
  "d/bytes",
);
const ENCODINGS = words(
  "UTF-8 utf8 UTF-16 utf-16le UTF-16BE UTF-32 US-ASCII ascii latin1 ISO-8859-15 ISO_8859-2:1987 windows-1251 windows-1252 cp1252 KOI8-R IBM437 cp850 Shift_JIS EUC-JP EUC-KR GBK GB18030 Big5 base64 nope",
);
const YAML = [
  ...words(`0x1F 0o17 017 -0x1F 0X1F 0b11 1_000 +1 1e3 1. -.5 +.inf -.Inf .nan -inf 1p2 1e -0 0xFFFFFFFFFFFFFFFFF 0o8 << ~ Null nULL y Off 1:30 2001-12-14 2001-2-30
    2001-12-14t21:59:43.10-05:00 2001-12-14T21:59:43 --- [a,b,] {a,b} {a:1} [a:1] *x @a - ? a: 'it''s' 123456789012345678901234567890`),
  ...texts(
    "",
    "# note",
    "2001-1-4 1:5:3",
    "! 12",
    '!!int "12"',
    "!!float 1_0",
    "!!int yes",
    "!!bool a",
    "!!null a",
    "!!str",
    "!!binary YQ==",
    "!!binary a",
    "!!int 0b11",
    "!!timestamp 2001-01-01",
    "!!set {a}",
    "!!map {a: 1}",
    "!!seq [1]",
    "!Ref a",
    "|\n 12",
    ">-\n a\n b\n\n  c\n d",
    "|+\n a\n\n",
    "a: |\n  x",
    "a: >\n  x\n  y\nb: 1",
    "!!int |-\n 12",
    "{a: 1, a: 2}",
    "{b: 2, <<: {b: 1}}",
    // A list of mappings merges only from OpenTofu 1.12 on, so engine/newer-features.test.ts holds that.
    "{<<: [1]}",
    '{"<<": {a: 1}}',
    "{null: 1}",
    "{[a]: 1}",
    "{1.0: a, yes: b}",
    "{<<: null}",
    "a: &x {b: 1}\nc:\n  <<: *x\n  d: 2",
    "a: |\n  x\n ",
    "a: |+\n  x",
    "a: |\n  x\n# c",
    `a: [\n"x]", it's, # ]\n{b: "y\nz"}\n]\nc: [\n1]\nd: 2`,
    "a: &x 1\nb: &x 2\nc: *x",
    "&a [*a]",
    "[a: 1, b]",
    "a: 1\n---\n",
    "---\na: 1\n...\n",
    "%YAML 1.1\n---\na: 010",
    "\ufeffa: 1",
    "a: 1\r\nb: |\r\n  x\r\n  y\r\n",
    "a: [\n1,\n2\n]",
    "a:\n  b: [\n  1\n]",
    "a:\n  b: {\n  c: 1\n  }",
    'a: "x\ny"',
    "a:\n  b: 'x\n  y'",
    "a:\tb",
    "a:\n\tb: 1",
    "a: b: c",
    "a: b\n  c",
    "a: 1\n b: 2",
    "- a\n-\n- - b",
    'a: "x"#c',
    "a: [1]#c",
    '"\\x41\\u00e9\\_\\e"',
    '"\\q"',
    '"\\ud800"',
    "a: \x01",
    "? a\n: b",
    "a: [1",
    'a: "x',
  ),
];
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
const FILES = {
  "d/a.txt": "a\r\n",
  "d/bom.txt": "\ufeffe\u0301",
  "d/bytes": Buffer.from([0xff, 0]),
  "d/.hidden": "",
  "d/(x)+[1].txt": "",
  "d/sub/b.txt": "",
  "d/sub/deep/c.yaml": "",
  "d/.git/config": "",
  "pkcs1.pem": privateKey.export({ type: "pkcs1", format: "pem" }),
  "pkcs8.pem": privateKey.export({ type: "pkcs8", format: "pem" }),
  "locked.pem": privateKey.export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "secret" }),
  sealed: publicEncrypt({ key: publicKey, padding: constants.RSA_PKCS1_PADDING }, Buffer.from("opened")),
};
const each = (names: string, ...choices: (string | number)[][]) =>
  names.split(" ").flatMap((name) => calls(name, ...choices));

test.each(
  Object.entries({
    strings: [
      ...each(
        "upper lower title chomp trimspace strrev length urlencode urldecode base64encode jsonencode md5 base64sha512 core::upper",
        TEXTS,
      ),
      ...each(
        "trim trimprefix trimsuffix split startswith endswith strcontains",
        texts("", "a", "aba", "😀a😁"),
        texts("", "a", "ab", "😀"),
      ),
      ...calls("substr", texts("", "a👍🏽cde"), [-9, -2, 0, 2, 5, 9], [-2, 0, 1, 9]),
      ...calls("indent", [-1, 0, 2], texts("a\nb\n")),
      ...calls(
        "startswith",
        ['"id-${var.string}"', 'format("id-%s", var.string)', "jsonencode([var.string])"],
        texts("", "i", "id-x", "x", "["),
      ),
      ...calls(
        "format",
        texts("%", "%!", "%[0]s", "%[2]s%[1]s", "%[3]s", "%[2]s", "%5%", "%%%s%s", "%[1]5s%s", "%5[2]s", "%F%s"),
        ['"a"'],
        ['"b"'],
      ),
      `length(join("", [for i in range(700) : "👨‍👩‍👧🇩🇪e\\u0301"]))`,
    ],
    "regular expressions": [
      ...each("regex regexall", PATTERNS, texts("", "baac\né😀")),
      ...PATTERNS.map((pattern) => `replace("baac\\né😀", "/\${${pattern}}/", "<$0|$1|$x>")`),
      ...calls(
        "replace",
        texts("ab", ""),
        texts("/(a)(?P<n>b)/", "", "/", "//"),
        texts("$", "$$1", "${1}x", "$1x", "${n", "$01", "$2$n$9", "${}", "$é"),
      ),
    ],
    numbers: [
      ...calls(
        "tonumber",
        words("1. .5 . +1 -0 1e 1E2 0x10 1_0 1p4 inf -Inf INF NaN 1e400 1e-400 1e99999999999 007 ٣"),
      ),
      ...calls("tobool", words("true True 1 0 t")),
      ...calls(
        "parseint",
        texts("", "-", "+12", "-ff", "Zz", "0x1", "1_0", "99999999999999999999999"),
        [1, 2, 10, 16, 36, 62, 63],
      ),
      ...calls("range", [0, 1, 2.5], [-2, 1, 3, 2000], [0, 0.1, -1, 2]),
      ...each("pow log", [0, 1, -1, -8, 2, 1000, "1e400", "1 / 0"], [0, 1, -1, 0.5, 2, 10, 1e4, -1074, "-1 / 0"]),
      "toset([[123456789012], [123456789013]]) == toset([[123456789013], [123456789012]])",
      "toset([[123456789012], [123456789013]]) == toset([[123456789014], [123456789012]])",
      "1e1000000 > 1e999999",
      "1e1000000 + 1 == 1e1000000",
      "1e-1000000 < 1",
      "element([1, 2, 3], 9223372036854775807)",
      "element([1], 9223372036854775808)",
    ],
    time: [
      ...calls(
        "formatdate",
        texts("YYYY YY MMMM MMM MM M DD D EEEE EEE hh h HH H AA aa mm m ss s ZZZZZ ZZZZ ZZZ Z"),
        TIMES,
      ),
      ...calls("formatdate", words("Y ZZ A EE T ' '' ''' '''' 'a 'a'' 'a''b' ''h é1-h hhh"), TIMES.slice(0, 1)),
      ...calls("timeadd", TIMES, words("0 -1ns 1.5h")),
      ...calls("timeadd", TIMES.slice(0, 1), [
        ...words("1 +0 .s .5s 1.s 1h-1m 1µs 1μs 1H 2562047h 2562048h 0.0000001h59.99964s 1constructor - 1.2.3s"),
        '""',
      ]),
      ...calls("timecmp", TIMES, TIMES.slice(0, 1)),
    ],
    networks: [
      ...calls("cidrnetmask", PREFIXES),
      ...calls(
        "cidrhost",
        PREFIXES.filter((prefix) => !prefix.includes("ffff")),
        [0, 1, -1, 256, -256, -257, 0.5],
      ),
      ...calls("cidrsubnet", PREFIXES, [0, 4, 8, 70], [0, 15, 16]),
      ...calls("cidrsubnet", PREFIXES.slice(0, 1), [-8], [0]),
      // OpenTofu cannot divide a prefix that starts at address zero, and garbles IPv4 in IPv6 form.
      ...calls(
        "cidrsubnets",
        PREFIXES.filter((prefix) => !/^"(0\.|::[/f])/.test(prefix)),
        ["1, 1", "8, 2, 8", "2, 1, 2", "0"],
      ),
      ...calls("cidrcontains", PREFIXES, words("10.1.0.9 10.1.0.0/15 10.0.0.0/24 fd00::1 ::ffff:10.0.0.1 x")),
    ],
    encodings: [
      ...calls("textencodebase64", texts("", "ab", "é€", "Ж", "日本", "😀"), ENCODINGS),
      ...calls("textdecodebase64", words("YWI= //5hAA== /v8AYQ== 6Q== 2AA="), ENCODINGS),
      ...calls("textdecodebase64", words("gQ=="), words("latin1 windows-1252 US-ASCII")),
      ...each(
        "base64decode base64gunzip",
        texts("", "YQ==", "YR==", "YQ=", "Y Q==", "YQ==YQ==", "Y\r\nQ==", "-_-_", "====", "77u/YQ=="),
      ),
      ...calls("urldecode", words("% %4 %zz %C3%A9+ %25")),
      ...calls(
        "csvdecode",
        texts(
          "",
          "\n",
          "a",
          "a,\n1,",
          'a\n""',
          'a\n"x"y',
          'a\nx"y',
          'a\n"x',
          "a, b\n\n1, 2\r",
          'a\n"x\r\ny"',
          "\ufeffa\n1",
          "a\nx\ry",
          "a\n \n",
        ),
      ),
      ...calls(
        "jsondecode",
        texts(
          "01",
          "1.",
          "-0",
          "1e400",
          '"\\ud800"',
          '"\t"',
          "[1] 2",
          "\ufeff1",
          '{"a":1,"a":2}',
          '{"e\u0301":[]}',
          "nul",
          "[[],{}]",
          '"\\b\\f"',
          "truex",
        ),
      ),
      ...calls("jsonencode", [...texts("\b\f\x7f\x1f"), "1 / 0", "-0"]),
      ...calls("yamlencode", [
        ...texts("\ufeffa b", "\n", "a\r\nb", "\x85\xa0"),
        "1 / 0",
        `{ ${"k".repeat(128)} = 1, ${"k".repeat(129)} = [1] }`,
      ]),
      ...calls(
        "uuidv5",
        words(
          "dns url oid x500 DNS 6ba7b8109dad11d180b400c04fd430c8 {6BA7B810-9dad-11d1-80b4-00c04fd430c8} urn:uuid:6ba7b810-9dad-11d1-80b4-00c04fd430c8 6ba7",
        ),
        texts("é"),
      ),
    ],
    yamldecode: calls("yamldecode", YAML),
    files: [
      ...each("basename dirname abspath pathexpand fileexists file filebase64 filesha1", PATHS),
      ...calls(
        "fileset",
        texts("d", "./d/", "d/sub/..", "none"),
        words(
          "* ** **/* **/*.txt sub/** **/deep/* */* *.{txt,yaml} {sub/*,a.*} {a,{b,bom}}.txt ?.txt [a-b]* [!a]* [^.]* (x)* *\\[1\\]* a.txt ./a.txt ../d/a.* s** **.txt sub [ {a */ a.txt/** [😀-＀]",
        ),
      ),
      ...calls("fileset", texts("d/*", "d/a.txt"), texts("*.txt", "")),
      ...calls(
        "rsadecrypt",
        ['filebase64("sealed")', '"YQ=="', '"!"'],
        ['file("pkcs1.pem")', 'file("pkcs8.pem")', 'file("locked.pem")', '"x"'],
      ),
    ],
  }),
)("%s agree with OpenTofu at the edges", (_name, expressions) => {
  expect(differences(expressions, FILES)).toEqual([]);
});
