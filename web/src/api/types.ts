import type { JsonObject } from "./json";
import type { components } from "./schema";

/** The schema gives exact JSON no type. Under these keys it is always an object. */
export type Typed<T> = T extends object
  ? { [K in keyof T]: K extends "config" | "pinned" | "defaults" ? JsonObject : Typed<T[K]> }
  : T;

type Schemas = components["schemas"];

export type Approval = Typed<Schemas["Approval"]>;
export type Document = Typed<Schemas["Document"]>;
export type Edge = Typed<Schemas["Edge"]>;
export type Field = Typed<Schemas["Field"]>;
export type HourStats = Typed<Schemas["HourStats"]>;
export type Listening = Typed<Schemas["Listening"]>;
export type Node = Typed<Schemas["Node"]>;
export type NodeSpec = Typed<Schemas["NodeSpec"]>;
export type Pin = Typed<Schemas["Pin"]>;
export type Pipeline = Typed<Schemas["Pipeline"]>;
export type PipelineSummary = Typed<Schemas["PipelineSummary"]>;
export type PermissionChange = Schemas["PermissionChange"];
export type Plugin = Schemas["Plugin"];
export type PluginLogLine = Schemas["PluginLogLine"];
export type Position = Typed<Schemas["Position"]>;
export type PreviewRequest = Typed<Schemas["PreviewRequest"]>;
export type Problem = Typed<Schemas["Problem"]>;
export type Provider = Typed<Schemas["Provider"]>;
export type ProviderForm = Typed<Schemas["ProviderForm"]>;
export type ProviderType = Typed<Schemas["ProviderType"]>;
export type ResumeRequest = Typed<Schemas["ResumeRequest"]>;
export type Revision = Typed<Schemas["Revision"]>;
export type Run = Typed<Schemas["Run"]>;
export type RunRequest = Typed<Schemas["RunRequest"]>;
export type RunSummary = Typed<Schemas["RunSummary"]>;
export type Step = Typed<Schemas["Step"]>;
export type RunStatus = RunSummary["status"];
