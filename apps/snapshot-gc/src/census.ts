import { isDeepStrictEqual } from 'node:util';
import {
  childController,
  isSameContent,
  KeyIndex,
  Listeners,
  type KubeObject,
  type PolicyContext,
  type Selected,
  type Seen,
} from '@trueup/core';
import { assess } from './assess.ts';
import { Gates, type Passage } from './backing/gate.ts';
import { backingKeys, observe } from './backing/observe.ts';
import { compileReferrer, type Reference, type Referrer } from './backing/reference.ts';
import { Source } from './backing/source.ts';
import { ForeignDeletions, type OwnDeletions } from './deletions.ts';
import { Entry, type Finding } from './entry.ts';
import { KEEP_ANNOTATION, type Spec } from './policy.ts';
import type { RemoteClusters } from './remote/clusters.ts';
import { RemoteSource } from './remote/source.ts';
import { Scope, scopeKey, type Feed } from './scope.ts';
import type { Place } from './state/format.ts';

/** Changes within this time share one pass over their scope. */
export const GATHER_MS = 50;

/**
 * The state of every record of one policy. It follows each event as it comes, and not through the
 * queue, so that the briefest return or fault breaks an absence.
 */
export class Census {
  readonly scopes = new Map<string, Scope>();
  readonly records: Selected;
  readonly gates: Gates | undefined;
  readonly foreignDeletions: ForeignDeletions;
  /** Something that a decision rests on has changed. */
  readonly changes = new Listeners<[scope: Scope]>();
  readonly #context: PolicyContext<Spec>;
  readonly #remotes: RemoteClusters;
  readonly #referrer: Referrer;
  readonly #entries = new Map<string, Entry>();
  readonly #byGate = new KeyIndex();
  readonly #local: Feed | undefined;
  readonly #connections = new Map<Scope, AbortController>();
  /** Made on first need, since only a hold on the whole policy asks for it. */
  #byMark: Map<string, Entry> | undefined;

  constructor(context: PolicyContext<Spec>, remotes: RemoteClusters, own: OwnDeletions) {
    const { records, backing } = context.policy.spec;
    this.#context = context;
    this.#remotes = remotes;
    this.#referrer = compileReferrer(context.policy.spec);
    const fields = [...this.#referrer.fields, ['metadata', 'annotations', KEEP_ANNOTATION]];
    this.records = context.select(records, { at: 'spec.records', fields });
    this.foreignDeletions = new ForeignDeletions(context, own);
    this.gates = Gates.open(context);
    this.gates?.selected.onChange((key, before, after) => {
      if (!isSameContent(before, after)) this.#assessKeys(this.#byGate.get(key));
    });
    this.gates?.selected.watch.onState(() => this.#assessAll(this.#entries.values()));
    if (!backing.cluster) {
      const watch = context.watch({ apiVersion: backing.apiVersion, kind: backing.kind }, 'wanted');
      const source = Source.local(watch, context.client, context.clock);
      this.#local = this.#feedFrom(source, () => this.#entries.values());
      // What fell due while no live check could run has no event of its own.
      source.sightChanges.add(() => {
        for (const scope of this.scopes.values()) if (scope.orphans.size > 0) this.#announce(scope);
      });
    }
    this.records.onChange((key, before, after) => {
      this.#track(key);
      if (before && (!after || after.metadata.deletionTimestamp !== undefined))
        this.foreignDeletions.notice(before.metadata.uid);
    });
    this.records.watch.replay((key) => this.#track(key));
  }

  scopeAt(place: Place): Scope {
    const known = this.scopes.get(scopeKey(place));
    if (known) return known;
    const scope = new Scope(place);
    scope.doubtChanges.add(() => this.#assessAll(scope.entries));
    this.scopes.set(scope.key, scope);
    return scope;
  }

  entryWith(mark: string): Entry | undefined {
    this.#byMark ??= new Map(this.#entries.values().map((entry) => [entry.mark, entry]));
    return this.#byMark.get(mark);
  }

  /** Closes the remote cluster of a scope that has no records left. */
  disconnect(scope: Scope): void {
    this.#connections.get(scope)?.abort();
    this.#connections.delete(scope);
    scope.feed = undefined;
  }

  /** The server has said that the record is deleted, which the cache may learn much later. */
  markDeleted(entry: Entry): void {
    entry.isDeleted = true;
    if (entry.finding) this.#assess(entry);
    this.foreignDeletions.notice(entry.record.metadata.uid);
  }

  #track(key: string): void {
    const seen = this.records.lookup(key);
    const record = seen.type === 'absent' || seen.type === 'unselected' ? undefined : seen.object;
    const reference = record && this.#referrer.read(record);
    let entry = this.#entries.get(key);
    if (entry && !isSameSubject(entry, record, reference)) {
      this.#drop(entry);
      entry = undefined;
    }
    if (!record || !reference) return;
    entry ??= this.#add(key, record, reference);
    entry.record = record;
    entry.unsure = doubtAbout(seen);
    this.#assess(entry);
  }

  #add(key: string, record: KubeObject, reference: Reference): Entry {
    const cluster = typeof reference.cluster === 'string' ? reference.cluster : '';
    const scope = this.scopeAt({ namespace: record.metadata.namespace ?? '', cluster });
    scope.feed ??= this.#local ?? this.#connect(scope);
    const entry = new Entry(key, record, reference, scope);
    this.#entries.set(key, entry);
    this.#byMark?.set(entry.mark, entry);
    return entry;
  }

  #drop(entry: Entry): void {
    const { key, scope } = entry;
    this.#entries.delete(key);
    this.#byMark?.delete(entry.mark);
    scope.feed?.index.move(key, entry.backingKeys, []);
    this.#byGate.move(key, entry.gateKeys, []);
    this.#file(entry, undefined);
    // Deferred, since the same event may add the record again.
    if (scope.entries.size === 0)
      queueMicrotask(() => (scope.entries.size === 0 ? this.disconnect(scope) : undefined));
    this.#announce(scope);
  }

  #file(entry: Entry, finding: Finding | undefined): void {
    entry.scope.file(entry, finding, this.#context.clock.now());
    this.foreignDeletions.follow(entry);
  }

  #announce(scope: Scope): void {
    this.changes.emit(scope);
    this.#context.enqueueAfter(scope.key, GATHER_MS);
  }

  #connect(scope: Scope): Feed | undefined {
    const { policy, clock, signal } = this.#context;
    const { apiVersion, kind, cluster } = policy.spec.backing;
    const { namespace, cluster: name } = scope.place;
    if (!cluster || name === '') return undefined;
    const life = childController(signal);
    this.#connections.set(scope, life);
    const secret = { namespace, name, key: cluster.kubeconfigSecret.key };
    const remote = this.#remotes.use(secret, life.signal);
    const source = new RemoteSource(remote, { apiVersion, kind }, clock, life.signal);
    source.sightChanges.add(() => this.#announce(scope));
    return this.#feedFrom(source, () => scope.entries);
  }

  #feedFrom(source: Source, entries: () => Iterable<Entry>): Feed {
    const index = new KeyIndex();
    source.changes.add((key) => this.#assessKeys(index.get(key)));
    source.sightChanges.add(() => this.#assessAll(entries()));
    return { source, index };
  }

  #assessKeys(keys: Iterable<string>): void {
    this.#assessAll([...keys].flatMap((key) => this.#entries.get(key) ?? []));
  }

  #assessAll(entries: Iterable<Entry>): void {
    for (const entry of entries) this.#assess(entry);
  }

  #assess(entry: Entry): void {
    const { key, scope, reference } = entry;
    const { sight } = scope;
    const keys = sight?.type === 'clear' ? backingKeys(reference, sight.watch) : entry.backingKeys;
    // Equal keys are not replaced, so that the entry and the index share one copy.
    if (!isDeepStrictEqual(keys, entry.backingKeys)) {
      scope.feed?.index.move(key, entry.backingKeys, keys);
      entry.backingKeys = keys;
    }
    const before = entry.finding;
    const finding = assess(entry, observe(reference, sight), this.#passage(entry));
    this.#file(entry, finding);
    if (finding !== before || sight?.type !== 'clear') this.#announce(scope);
  }

  #passage(entry: Entry): Passage | undefined {
    const { gate } = entry.reference;
    if (!this.gates || gate === undefined) return undefined;
    if (typeof gate !== 'string') return { type: 'unknown', cause: gate.flaw };
    const key = this.gates.keyFor(entry.record, gate);
    this.#byGate.move(entry.key, entry.gateKeys, [key]);
    entry.gateKeys = [key];
    return this.gates.lookup(key);
  }
}

function isSameSubject(entry: Entry, record?: KubeObject, reference?: Reference): boolean {
  return (
    entry.record.metadata.uid === record?.metadata.uid &&
    isDeepStrictEqual(entry.reference, reference)
  );
}

function doubtAbout(seen: Seen<KubeObject>): Entry['unsure'] {
  if (seen.type === 'failed') return { reason: 'ExpressionFailed', message: seen.message };
  return seen.type === 'unknown' ? { reason: 'BackingUnknown', message: seen.cause } : undefined;
}
