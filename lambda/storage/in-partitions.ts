import pMap from 'p-map';
import { FIRST_SHARDS } from './layout.ts';

/** A request's timeout runs while it waits for a socket, so no more are begun than a table's first shards need. */
export const inPartitions = <T>(partitions: string[], read: (partition: string) => Promise<T>) =>
  pMap(partitions, read, { concurrency: 2 * FIRST_SHARDS });
