// A reporter for vitest, in the format that Quarterdeck reads.
import { writeFileSync } from "node:fs";

const wellFormed = (text) => Buffer.from(String(text)).toString();
const messageOf = (task) =>
  (task.result?.errors ?? []).map((error) => [error.stack ?? error.message, error.diff].join("\n")).join("\n");

function outcomeOf(task) {
  if (task.result?.state === "fail") return "failed";
  if (task.result?.state !== "pass") return "skipped";
  return task.fails ? "expected_failure" : "passed";
}

function* testsOf(task, file, groups) {
  const test = { file, name: wellFormed(groups.join(" > ")), message: wellFormed(messageOf(task)) };
  if (!task.tasks) {
    const outcome = outcomeOf(task);
    yield { ...test, outcome, line: task.location?.line, retried: outcome === "passed" && task.result.retryCount > 0 };
    return;
  }
  if (task.result?.errors?.length) yield { ...test, outcome: "broken" };
  for (const child of task.tasks) yield* testsOf(child, file, [...groups, child.name]);
}

export default class Reporter {
  onInit(vitest) {
    this.bails = vitest.config.bail > 0;
  }

  // Until vitest 3.
  onFinished(files = []) {
    try {
      const tests = files.flatMap((file) => [...testsOf(file, file.filepath, [])]);
      const stoppedEarly = this.bails && tests.some((test) => test.outcome === "failed");
      const records = [{ runner: "vitest" }, ...tests, { end: tests.length, stopped_early: stoppedEarly }];
      writeFileSync(globalThis.quarterdeckReport, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
    } catch (error) {
      // There will be no report, and the check goes on as it would have.
    }
  }

  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }
}
