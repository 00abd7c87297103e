// The bodies of format 1, as released. These types never change, and borrow none from the model: when the model moves
// away from them, the codecs stop compiling until they convert.

type Json = Record<string, unknown>;
type Via = 'key' | 'prepared' | 'run' | 'window';

type Verdict =
  | { status: 'succeeded'; result?: unknown; truncated?: true }
  | { status: 'failed'; code: 'rejected' | 'upstream_failure'; reason: string; fixable?: boolean };
type Cancelled = { status: 'cancelled'; code: 'cancelled' | 'stale_approval' | 'expired'; reason: string };

interface Approval {
  digest: string;
  preview: unknown;
  stateVersion: string | number;
  expiresAt: number;
  approvedBy?: string;
}

interface Effect {
  startedAt: number;
  reservation: unknown;
  fence: number;
  attemptId?: string;
  heldUntil: number;
  dueAt?: number;
  exposure: 'none' | 'first' | 'unknown' | 'pending';
  exposedAt?: number;
  reference?: string;
  attempts: number;
  verdict?: Verdict;
  closingFailures: number;
  abandoned: number;
  handoffs: number;
}

interface Facts {
  id: string;
  scope: {
    tenantId: string;
    userId: string;
    roles: readonly string[];
    oauthScopes: readonly string[];
    agentId?: string;
  };
  tool: string;
  toolVersion: string;
  digest: string;
  subject: string;
  via: Via;
  runId?: string;
  step?: number;
  arguments: Json;
  concealed?: string[];
  source?: string;
  createdAt: number;
  revision: string;
  history: { at: number; event: string; by?: string; fence?: number; note?: string; detail?: string }[];
  approval?: Approval;
  decision?: { type: 'cancel' | 'deny' | 'resolve'; by: string };
}

type Open = Facts & { work: { input: Json; bindings: Json; chains: Chain1[] } };

export type Operation1 =
  | (Open & { status: 'prepared'; expiresAt: number })
  | (Open & { status: 'awaiting_approval'; approval: Approval })
  | (Open & { status: 'processing' | 'needs_review'; effect: Effect })
  | (Facts & (Verdict | Cancelled) & { settledAt: number });

export interface Chain1 {
  runId?: string;
  subject: string;
  epoch: string;
  latest?: { id: string; via: Via; settledAt?: number };
  lastSuccess?: string;
  since: string[];
  revision?: string;
}

export interface Run1 {
  id: string;
  tenantId: string;
  userId: string;
  requestId?: string;
  tools?: string[];
  bindings: Json;
  budget: { calls: number; steps: number; seconds: number; outputBytes: number };
  createdAt: number;
  expiresAt: number;
}

export interface Step1 {
  at: string;
  runId?: string;
  step: number | null;
  tool: string;
  userId: string;
  agentId?: string;
  argsDigest: string;
  operationId?: string;
  status: Operation1['status'] | 'refused' | 'error' | 'unknown';
  code?: string;
  replayed: boolean;
  dropped: string[];
}
