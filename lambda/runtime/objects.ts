/** The archive: a bucket when deployed, and a folder locally. */
export interface ObjectStore {
  put(key: string, body: string, signal?: AbortSignal): Promise<void>;
}
