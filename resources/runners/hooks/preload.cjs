// Node loads this first, through NODE_OPTIONS. If the program is a test runner, it asks it for a report.
"use strict";

const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");

const reports = process.env.QUARTERDECK_REPORTS;
const args = process.argv.slice(2);

// Claims the report, so that a runner that a test starts makes none. Until it is filled, it counts as cut short.
function begin(extension) {
  const file = path.join(reports, `${process.pid}-${Date.now()}.${extension}`);
  fs.writeFileSync(file, "");
  delete process.env.QUARTERDECK_REPORTS;
  // Else this file would count in the coverage of the tests.
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(/--require "[^"]*\/hooks\/preload\.cjs" ?/g, "");
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS; // even an empty one overrides that of `--env-file`
  return file;
}

function valuesOf(option, words) {
  return words.flatMap((word, index) => {
    if (word === option) return [words[index + 1]];
    return word.startsWith(`${option}=`) ? [word.slice(option.length + 1)] : [];
  });
}

function runsNoTests() {
  return args.some((word) => /^(--help|-h|--version|-v|--listTests|--showConfig|--clearCache|--init)$/.test(word));
}

// Jest reads its arguments as it loads. Its configuration, and tests that run in its process, must not see ours.
function lendArguments(words) {
  const program = fs.realpathSync(process.argv[1]);
  process.argv.splice(2, 0, ...words);
  process.nextTick(function takeBack() {
    if (require.cache[program] && require.cache[program].loaded) process.argv.splice(2, words.length);
    else setImmediate(takeBack).unref(); // with `--import`, it loads later
  });
}

function hookJest() {
  const own = valuesOf("--outputFile", args)[0];
  if (runsNoTests() || (args.includes("--json") && !own)) return; // something reads its output
  const file = begin("jest");
  if (!own) return lendArguments(["--json", "--testLocationInResults", `--outputFile=${file}`]);
  const ownFile = path.resolve(own);
  process.on("exit", () => quietly(() => fs.copyFileSync(ownFile, file)));
}

function vitestConfiguration() {
  const usual = fs.readdirSync(".").filter((name) => /^vite(st)?\.config\./.test(name));
  const [config] = [...valuesOf("--config", args), ...valuesOf("-c", args), ...usual.sort().reverse()];
  return config ? fs.readFileSync(config, "utf8") : "";
}

// A reporter that is not built in cannot be named again, and may decide whether the check passes.
function hasOwnReporter(text) {
  const listed = /\breporters\s*:\s*(\[(?:[^[\]]|\[[^[\]]*\])*\]|["'][^"']*["'])/.exec(text);
  const builtIn = /["'](default|verbose|dot|junit|json|tap|tap-flat|html|blob|basic|tree|agent|minimal|hanging-process|github-actions)["']/g;
  return Boolean(listed) && /["']|\bnew\s/.test(listed[1].replace(/{[^{}]*}/g, "").replace(builtIn, ""));
}

// A reporter on the command line takes the place of those in the configuration, so they are named again.
function configuredReporters(text) {
  const listed = /reporters\s*:\s*(\[[^\n]*\]|\[[^\]]*\]|["'][^\n]*)/.exec(text.replace(/coverage\s*:\s*{[^}]*}/, ""));
  const names = listed ? listed[1].match(/(?<=["'])(default|verbose|dot|junit|json|tap|tap-flat|html|blob)(?=["'])/g) : null;
  return names ? [...new Set(names)] : ["default"];
}

function hookVitest() {
  if (runsNoTests() || /^(list|bench|init)$/.test(args[0])) return;
  const isNamed = valuesOf("--reporter", args).length > 0;
  if (!isNamed && hasOwnReporter(vitestConfiguration())) return;
  const theirs = isNamed ? [] : configuredReporters(vitestConfiguration());
  globalThis.quarterdeckReport = begin("jsonl");
  const reporters = [...theirs, path.join(__dirname, "vitest-reporter.mjs")];
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  process.argv.splice(2 + end, 0, ...reporters.map((name) => `--reporter=${name}`));
}

// Node has read its options by now, so it is started again with one more reporter.
function hookNodeTest() {
  const major = Number.parseInt(process.versions.node, 10);
  if (major < 20) return;
  const given = [...(process.env.NODE_OPTIONS || "").split(" "), ...process.execArgv];
  const reporters = valuesOf("--test-reporter", given).length;
  const added = [];
  if (reporters === 0) added.push(`--test-reporter=${major < 23 ? "tap" : "spec"}`);
  if (reporters <= 1 && valuesOf("--test-reporter-destination", given).length === 0) {
    added.push("--test-reporter-destination=stdout");
  }
  added.push(`--test-reporter=${pathToFileURL(path.join(__dirname, "node-reporter.mjs"))}`);
  added.push(`--test-reporter-destination=${begin("jsonl")}`);
  const options = process.execArgv.filter((word) => word !== "--");
  const again = [...options, ...added, ...process.argv.slice(1)];
  const { status, error } = require("child_process").spawnSync(process.execPath, again, { stdio: "inherit" });
  if (!error) process.exit(status === null ? 1 : status);
}

// Our wrapper takes itself off PATH, but npm's scripts need it again.
function restoreWrappers() {
  const wrappers = path.join(__dirname, "..", "bin");
  if (fs.existsSync(wrappers) && !process.env.PATH.split(path.delimiter).includes(wrappers)) {
    process.env.PATH = wrappers + path.delimiter + process.env.PATH;
  }
}

function quietly(action) {
  try {
    action();
  } catch (error) {
    // There will be no report, and the check goes on as it would have.
  }
}

function hook() {
  if (process.execArgv.includes("--test")) return hookNodeTest();
  const program = fs.realpathSync(process.argv[1]).replace(/\\/g, "/");
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(program)) return hookJest();
  if (/\/vitest\/vitest\.mjs$/.test(program)) return hookVitest();
  restoreWrappers();
}

if (reports && require("worker_threads").isMainThread) quietly(hook);
