// The file calls of a stored database. Tests put a disk behind them that loses whatever was not synced.

export interface DiskFile {
  size(): Promise<number>;
  /** Fills `target`, and returns how many bytes that took: fewer only at the end of the file. */
  read(target: Uint8Array, position: number): Promise<number>;
  /** Writes all the bytes. If it fails, it may have written some. */
  write(bytes: Uint8Array, position: number): Promise<void>;
  truncate(size: number): Promise<void>;
  /** Makes the file's bytes and size outlast a power cut. Its name needs `syncFolder`. */
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** `create` empties any file that has the name. */
export type OpenMode = 'read' | 'update' | 'create';

export type Unlock = () => Promise<void>;

/** A call that fails throws an error with the system's `code`. */
export interface Disk {
  /** The names in a folder. Undefined if there is no such folder. */
  list(folder: string): Promise<string[] | undefined>;
  /** Its parent must exist. It does nothing if the folder does. */
  makeFolder(folder: string): Promise<void>;
  /** Makes the names in a folder, as they are now, outlast a power cut. */
  syncFolder(folder: string): Promise<void>;
  open(path: string, mode: OpenMode): Promise<DiskFile>;
  /** Takes the place of a file or an empty folder in one step. */
  rename(from: string, to: string): Promise<void>;
  /** Removes a file or a whole folder, if it is there. */
  remove(path: string): Promise<void>;
  /** Undefined if another holds the folder's lock. */
  tryLock(folder: string): Promise<Unlock | undefined>;
}
