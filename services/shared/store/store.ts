/** Text by key, each entry with a lifetime. */
export interface Table {
  put(key: string, value: string, lifetimeMs: number): Promise<void>;
  /** Puts the value only if the entry is as expected, where undefined means absent. Resolves with whether it did. */
  swap(key: string, expected: string | undefined, value: string, lifetimeMs: number): Promise<boolean>;
  /** False while a change is only in memory, because the disk is full or slow. */
  isSaved(key: string): boolean;
  get(key: string): Promise<string | undefined>;
  all(): Promise<Map<string, string>>;
  /**
   * Removes the entry only if it still has this value, so that a dying owner never removes its successor.
   * Of several callers, it resolves true for the one that removed it.
   */
  remove(key: string, value: string): Promise<boolean>;
}

/**
 * The safe value for an entry whose file is damaged or empty, as a full disk leaves it. The times are on the
 * wall clock. A bare value does not expire.
 */
export type Recovery = (key: string, writtenMs: number) => string | { value: string; expires: number };

/** What the replicas of a hub share. */
export interface Store {
  /** Its owners put their entries again and again, so it may be lost. */
  volatile(name: string): Table;
  /** It outlives a restart. Without `recover`, an entry whose file is damaged is left out. */
  durable(name: string, recover?: Recovery): Table;
}

/** Lines in the order in which they came. Past its limit, the oldest are dropped. */
export interface Journal {
  append(lines: string[]): Promise<void>;
  /** Newest first: those before the line with this id, or the newest. */
  before(id: string | undefined, count: number): Promise<{ id: string; text: string }[]>;
}

/** The store of a hub that has several processes. */
export interface SharedStore extends Store {
  journal(name: string, maxLines: number): Journal;
}
