import "../sdk/index.ts";
