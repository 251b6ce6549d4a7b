import { setFlagsFromString } from "node:v8";

// V8 sizes its heap for the machine: up to 128 MB for new objects, and up to four times what is alive for the rest.
// A robot's computer has other work. Long-running processes import this first, before the heap has grown.
setFlagsFromString("--semi-space-growth-factor=1");
setFlagsFromString("--heap-growing-percent=30");
