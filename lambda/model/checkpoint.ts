import type { Args } from './call.ts';
import type { CatalogEntry } from './catalog.ts';
import type { Started, Unstarted } from './operation.ts';
import type { Problem } from './problem.ts';
import type { Run } from './run.ts';
import type { Scope } from './scope.ts';

interface About {
  tool: CatalogEntry;
  /** The requester, even when an approver or the sweeper is what moves the work on. */
  scope: Scope;
}

/** What the checkpoint is asked: when a call arrives, before an operation starts, and before each later send. */
export type Question =
  | (About & { at: 'call'; run?: Run /** Missing if they are not valid. */; args?: Args })
  | (About & { at: 'start'; operation: Unstarted })
  | (About & { at: 'send'; operation: Started });

/** What it answers. `Write` is whatever storage takes to join a commit. */
export type Ruling<Write> =
  /** The writes commit with the operation's start, or not at all. */
  | { type: 'allow'; writes?: Write[] }
  /** People must agree first. */
  | { type: 'ask' }
  /** Not now, or not at all. Either way a caller gets the problem, and stored work stays as it is. */
  | { type: 'hold' | 'refuse'; problem: Problem };
