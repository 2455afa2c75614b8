// Loaded into DeepSeek Harness by `quarterdeck adapter deepseek`. It adds the client's prompt and sets its limits.
import { writeFileSync } from "node:fs";

export const name = "quarterdeck";
export const inject = ["systemPrompt", "tools", "permissionPresets"];

const READING_TOOLS = ["read", "read_image", "glob", "grep", "todo_write", "skill"];

export function apply(ctx, { systemPrompt, preset, toolPrefixes, loadedMark }) {
  if (systemPrompt) ctx.systemPrompt.section({ name, order: 20000, text: systemPrompt, interpolate: false });

  // A resumed session would otherwise keep the sandbox that it began with.
  ctx.on("agent/created", ({ agent }) => ctx.permissionPresets.set(agent.session, preset));

  if (toolPrefixes) {
    ctx.tools.guard(({ name }) => {
      const allowed = READING_TOOLS.includes(name) || toolPrefixes.some((prefix) => name.startsWith(prefix));
      return allowed ? undefined : "This session is read-only.";
    });
  }

  // The harness carries on without a plugin that fails, so the adapter looks for this file.
  writeFileSync(loadedMark, "");
}
