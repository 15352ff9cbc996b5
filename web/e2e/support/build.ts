import { ensureBinary } from "./programs.mjs";

export default ensureBinary;
