import { http, serverUrl, unwrap } from "./client";
import type { JsonObject } from "./json";
import type {
  Document,
  PermissionChange,
  PreviewRequest,
  ProviderForm,
  ResumeRequest,
  RunRequest,
  RunStatus,
} from "./types";

const at = (id: string) => ({ params: { path: { id } } });
const items = <T>(list: { items: T[] }) => list.items;

/** Every call that the editor makes. */
export const api = {
  session: () => unwrap(http.GET("/session")),
  setUp: (body: { token: string; username: string; password: string }) => unwrap(http.POST("/setup", { body })),
  signIn: (body: { username: string; password: string }) => unwrap(http.POST("/session", { body })),
  signOut: () => unwrap(http.DELETE("/session")),

  nodes: () => unwrap(http.GET("/nodes")).then(items),
  functions: () => unwrap(http.GET("/functions")).then(items),
  examples: () => unwrap(http.GET("/examples")).then(items),
  lookup: (type: string, field: string, config: JsonObject) =>
    unwrap(http.POST("/node-lookup", { body: { type, field, config } })).then(items),
  preview: (body: PreviewRequest) => unwrap(http.POST("/preview", { body })),
  parse: (text: string) => unwrap(http.POST("/documents/parse", { body: { text } })),
  format: async (document: Document) => (await unwrap(http.POST("/documents/format", { body: { document } }))).text,

  pipelines: () => unwrap(http.GET("/pipelines")).then(items),
  pipeline: (id: string) => unwrap(http.GET("/pipelines/{id}", at(id))),
  createPipeline: (document: Document) => unwrap(http.POST("/pipelines", { body: { document } })),
  savePipeline: (id: string, document: Document, version: number) =>
    unwrap(http.PUT("/pipelines/{id}", { ...at(id), body: { document, version } })),
  deletePipeline: (id: string) => unwrap(http.DELETE("/pipelines/{id}", at(id))),
  publish: (id: string, version: number, note: string) =>
    unwrap(http.POST("/pipelines/{id}/publish", { ...at(id), body: { version, note } })),
  unpublish: (id: string) => unwrap(http.DELETE("/pipelines/{id}/publish", at(id))),
  revisions: (id: string) => unwrap(http.GET("/pipelines/{id}/revisions", at(id))).then(items),
  revision: (id: string, number: number) =>
    unwrap(http.GET("/pipelines/{id}/revisions/{number}", { params: { path: { id, number } } })),
  listen: (id: string, document: Document, node: string) =>
    unwrap(http.POST("/pipelines/{id}/listen", { ...at(id), body: { document, node } })),
  stopListening: (id: string) => unwrap(http.DELETE("/pipelines/{id}/listen", at(id))),

  startRun: (id: string, body: RunRequest) => unwrap(http.POST("/pipelines/{id}/runs", { ...at(id), body })),
  runs: (query: { pipeline?: string; status?: RunStatus; cursor?: string; limit?: number }) =>
    unwrap(http.GET("/runs", { params: { query } })),
  run: (id: string) => unwrap(http.GET("/runs/{id}", { params: { path: { id }, query: { data: false } } })),
  pass: (id: string, parent: number, pass: number) =>
    unwrap(http.GET("/runs/{id}/steps", { params: { path: { id }, query: { parent, pass } } })).then(items),
  step: (id: string, step: number) => unwrap(http.GET("/runs/{id}/steps/{step}", { params: { path: { id, step } } })),
  runDocument: async (id: string) => (await unwrap(http.GET("/runs/{id}/document", at(id)))).document,
  cancelRun: (id: string) => unwrap(http.POST("/runs/{id}/cancel", at(id))),
  resumeRun: (id: string, body: ResumeRequest) => unwrap(http.POST("/runs/{id}/resume", { ...at(id), body })),
  fileUrl: (run: string, file: string) =>
    serverUrl(`api/v1/runs/${encodeURIComponent(run)}/files/${encodeURIComponent(file)}`).href,
  stats: (hours: number) => unwrap(http.GET("/stats", { params: { query: { hours } } })).then(items),

  approvals: () => unwrap(http.GET("/approvals")).then(items),
  answer: (id: string, approved: boolean, comment: string) =>
    unwrap(http.POST("/approvals/{id}", { ...at(id), body: { approved, comment } })),

  secrets: () => unwrap(http.GET("/secrets")).then(items),
  setSecret: (name: string, value: string) =>
    unwrap(http.PUT("/secrets/{name}", { params: { path: { name } }, body: { value } })),
  deleteSecret: (name: string) => unwrap(http.DELETE("/secrets/{name}", { params: { path: { name } } })),
  tokens: () => unwrap(http.GET("/tokens")).then(items),
  createToken: (name: string) => unwrap(http.POST("/tokens", { body: { name } })),
  deleteToken: (id: string) => unwrap(http.DELETE("/tokens/{id}", at(id))),
  providers: () => unwrap(http.GET("/providers")),
  setProvider: (name: string, body: ProviderForm) =>
    unwrap(http.PUT("/providers/{name}", { params: { path: { name } }, body })),
  testProvider: (name: string, body?: ProviderForm) =>
    unwrap(http.POST("/providers/{name}/test", { params: { path: { name } }, body })),
  deleteProvider: (name: string) => unwrap(http.DELETE("/providers/{name}", { params: { path: { name } } })),
  plugins: () => unwrap(http.GET("/plugins")),
  plugin: (id: string) => unwrap(http.GET("/plugins/{id}", at(id))),
  installPlugin: (source: string) => unwrap(http.POST("/plugins", { body: { source } })),
  updatePlugin: (id: string) => unwrap(http.POST("/plugins/{id}/update", { ...at(id), body: {} })),
  enablePlugin: (id: string) => unwrap(http.POST("/plugins/{id}/enable", at(id))),
  disablePlugin: (id: string) => unwrap(http.POST("/plugins/{id}/disable", at(id))),
  removePlugin: (id: string) => unwrap(http.DELETE("/plugins/{id}", at(id))),
  verifyPlugin: (id: string) => unwrap(http.GET("/plugins/{id}/verification", at(id))),
  permit: (id: string, body: PermissionChange) => unwrap(http.PATCH("/plugins/{id}/permissions", { ...at(id), body })),
  pluginSettings: (id: string) => unwrap(http.GET("/plugins/{id}/settings", at(id))),
  setPluginSettings: (id: string, values: JsonObject) =>
    unwrap(http.PATCH("/plugins/{id}/settings", { ...at(id), body: { values } })),
  pluginLog: (id: string, after?: number) =>
    unwrap(http.GET("/plugins/{id}/logs", { params: { path: { id }, query: { after } } })).then(items),
  openPanel: (id: string, panel: string) =>
    unwrap(http.POST("/plugins/{id}/panels/{panel}", { params: { path: { id, panel } } })),
  reloadPlugins: () => unwrap(http.POST("/plugins/reload")),
};
