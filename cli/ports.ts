export const DEFAULT_PORT = 7780;

/** Where services in separate processes call each other. It is never published. */
export const DEFAULT_PRIVATE_PORT = 7790;
