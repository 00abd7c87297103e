import type { Operation } from '../model/operation.ts';

/**
 * Format 2 is format 1 with more fields, which release 0.1 would ignore and so misread: it would start a two-person
 * refund on one approval. It refuses this format by id, and never queries the index partitions that hold it.
 */
export type Operation2 = Operation;

/** Each says whether an operation uses one thing that 0.1 does not know. */
const NEWER_THAN_FORMAT_1: ((operation: Operation) => unknown)[] = [
  ({ approval }) => approval?.needs,
  ({ shares }) => shares,
  ({ flow, parent }) => flow ?? parent,
  ({ hidden, erased }) => hidden ?? erased,
  ({ afterwards, reversal }) => afterwards ?? reversal,
];

export const formatFor = (operation: Operation) => (NEWER_THAN_FORMAT_1.some((uses) => uses(operation)) ? 2 : 1);
