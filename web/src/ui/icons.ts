// Loaded on demand, as one chunk: a node may name any Lucide icon, by any of its names.
export { icons } from "lucide";
