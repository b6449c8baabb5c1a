import { join } from "node:path";
import { LAUNCH } from "./programs.js";

const patch = (file, from, to) => `*** Begin Patch\n*** Update File: ${file}\n@@\n-${from}\n+${to}\n*** End Patch\n`;

/**
 * Each agent, with the model that it asks for, an older one of the same vendor, and the calls that make it read a file
 * and edit one. `detour` is a call that loads more tools, where it has one.
 */
export const AGENTS = [
  {
    name: "Claude Code",
    launch: LAUNCH.claude,
    vendor: "anthropic",
    route: "claude-*",
    model: "opus",
    older: "claude-haiku-4-5",
    detour: { name: "ToolSearch", input: { query: "select:WebFetch", max_results: 1 } },
    read: (folder, file) => ({ name: "Read", input: { file_path: join(folder, file) } }),
    edit: (folder, file, from, to) => ({
      name: "Edit",
      input: { file_path: join(folder, file), old_string: from, new_string: to },
    }),
  },
  {
    name: "Codex",
    launch: LAUNCH.codex,
    vendor: "openai",
    route: "gpt-*",
    model: "gpt-5.5",
    older: "gpt-5.1",
    searchesWeb: true,
    detour: { name: "tool_search", input: { query: "goal" } },
    read: (_, file) => ({ name: "exec_command", input: { cmd: `cat ${file}`, login: false } }),
    edit: (_, file, from, to) => ({ name: "apply_patch", input: { input: patch(file, from, to) } }),
  },
  {
    name: "Codex, with tools in namespaces",
    launch: LAUNCH.codex,
    vendor: "openai",
    route: "gpt-*",
    model: "gpt-6-astra",
    older: "gpt-5.5",
    read: (_, file) => ({
      name: "exec",
      input: { input: `text(await tools.exec_command({ cmd: "cat ${file}", login: false }))` },
    }),
    edit: (_, file, from, to) => ({
      name: "exec",
      input: { input: `text(await tools.apply_patch(${JSON.stringify(patch(file, from, to))}))` },
    }),
  },
  {
    name: "Gemini CLI",
    launch: LAUNCH.gemini,
    vendor: "gemini",
    route: "gemini-*",
    model: "auto",
    older: "gemini-2.5-flash",
    read: (_, file) => ({ name: "read_file", input: { file_path: file } }),
    edit: (_, file, from, to) => ({
      name: "replace",
      input: { file_path: file, instruction: "Change the word.", old_string: from, new_string: to },
    }),
  },
  {
    name: "opencode",
    launch: LAUNCH.opencode,
    vendor: "anthropic",
    route: "claude-*",
    model: "claude-sonnet-5",
    older: "claude-sonnet-4-5",
    read: (folder, file) => ({ name: "read", input: { filePath: join(folder, file) } }),
    edit: (folder, file, from, to) => ({
      name: "edit",
      input: { filePath: join(folder, file), oldString: from, newString: to },
    }),
  },
];
