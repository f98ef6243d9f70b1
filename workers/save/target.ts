/** A file that the calling thread has made ready to be saved. */
export interface FileSpec {
  /** As the user named it. */
  readonly name: string;
  /** Where it will be, once links are followed. */
  readonly path: string;
  /** An empty file in the same folder. */
  readonly temporary: string;
}

/** Where a save's bytes go. */
export interface Target {
  /** Nobody has seen its bytes, so the save may start over. */
  readonly isUnseen: boolean;
  /** Resolves when more may be encoded for it. */
  ready(): Promise<void> | void;
  write(parts: readonly Uint8Array[]): Promise<void> | void;
  /** Makes the save final. */
  finish(): Promise<void>;
  /** Lets go of what it holds, whether or not it was finished. */
  close(): Promise<void> | void;
}
