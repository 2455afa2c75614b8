// Loaded into Pi by `quarterdeck adapter pi`. It adds the client's prompt and MCP servers, and lets no tool run
// until the adapter agrees.
import { readFileSync } from "node:fs";
import { VERSION } from "@earendil-works/pi-coding-agent";

export default function (pi) {
  // Pi may load an extension again, and by then the adapter has deleted the file.
  globalThis.quarterdeck ??= JSON.parse(readFileSync(process.env.QUARTERDECK_PI_SETTINGS, "utf8"));
  delete process.env.QUARTERDECK_PI_SETTINGS;
  const { servers, systemPrompt } = globalThis.quarterdeck;

  pi.on("tool_call", async (call, context) => {
    const question = JSON.stringify({ id: call.toolCallId, tool: call.toolName, input: call.input });
    const allowed = await context.ui.confirm("quarterdeck/permission", question, { signal: context.signal });
    return allowed ? undefined : { block: true, reason: "Permission for this call was refused." };
  });

  pi.on("before_agent_start", (event) => {
    const options = event.systemPromptOptions;
    if (systemPrompt) options.appendSystemPrompt = [options.appendSystemPrompt, systemPrompt].filter(Boolean).join("\n\n");
  });

  pi.on("after_provider_response", (response, context) => {
    if (response.status === 429) context.ui.setStatus("quarterdeck/retry-after", response.headers["retry-after"]);
  });

  for (const [name, server] of Object.entries(servers)) pi.registerMcpServer(name, server);

  // Pi carries on without an extension that throws, so the adapter looks for this command, which comes last.
  pi.registerCommand("quarterdeck-loaded", { description: VERSION, handler: async () => {} });
}
