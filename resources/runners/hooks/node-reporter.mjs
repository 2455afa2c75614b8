// A reporter for `node --test`, in the format that Quarterdeck reads.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const line = (record) => `${JSON.stringify(record)}\n`;
const wellFormed = (text) => String(text).toWellFormed();

function messageOf(error) {
  const cause = error?.cause ?? error;
  return cause?.stack ?? cause?.message ?? cause ?? "";
}

function outcomeOf(type, data) {
  if (data.skip !== undefined && data.skip !== false) return "skipped";
  if (data.todo || data.todo === "" || data.expectFailure) return "expected_failure";
  return type === "test:pass" ? "passed" : "failed";
}

export default async function* report(events) {
  const groups = [];
  const errors = new Map(); // what each file printed, which is all that explains one that does not load
  let count = 0;
  yield line({ runner: "node" });
  for await (const { type, data } of events) {
    if (type === "test:start") groups.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") {
      const file = resolve(data.file);
      errors.set(file, ((errors.get(file) ?? "") + data.message).slice(-4000));
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const isGroup = data.details?.type === "suite";
    if (isGroup && (type === "test:pass" || error?.failureType === "subtestsFailed")) continue;
    const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : (data.file ?? "");
    const name = [...groups.slice(0, data.nesting), data.name].join(" > ");
    const test = { file, name: wellFormed(name), outcome: outcomeOf(type, data), line: data.line };
    test.message = wellFormed(messageOf(error));
    if (data.nesting === 0 && resolve(data.name) === file) {
      const outcome = type === "test:pass" ? "passed" : "broken";
      Object.assign(test, { name: "", outcome, message: wellFormed(errors.get(file) ?? test.message) });
    }
    count += 1;
    yield line(test);
  }
  yield line({ end: count });
}
