import type { Change, InputChange, Remedy } from './finding.ts';
import { InputDirectory, type Copies, type Input } from './inputs.ts';
import type { Inventory } from './inventory.ts';
import { cached } from './maps.ts';
import { titleOf, type Job, type Workload } from './resource.ts';
import type { Schedule } from './schedule.ts';
import { inOrder, isInTime, type Placed, type Slot, type Tool } from './tools/tool.ts';
import { LEAVE_ALONE, wrongEventOf } from './wrong-event.ts';

/** An object that a Job needs, and when it is first created. */
export interface LateInput {
  readonly input: Input;
  readonly slot: Slot;
}

/** What it takes for a Job to find all that it needs at `slot`. */
type Move =
  | { readonly slot: Slot; readonly changes: readonly Change[]; readonly inputs: readonly Input[] }
  | { readonly advice: string };

/**
 * Decides which Jobs and inputs are created earlier. A Job moves together with all that it needs,
 * or not at all, and an input that several Jobs need goes to the earliest of them.
 */
export class Moves {
  readonly #tool: Tool;
  readonly #directory: InputDirectory;
  /** The first of some copies that lasts until a phase, by that phase. */
  readonly #firsts = new Map<Copies, Map<number, LateInput | undefined>>();
  /** For Jobs that run after one of their waiters. */
  readonly #ofJobs = new Map<Job, Move>();
  /** For Jobs that run before one of their inputs. */
  readonly #ofInputs = new Map<Job, Move>();
  /** For each waiter, a Job that it needs and that cannot be made to run in time. */
  readonly #blockers: ReadonlyMap<Workload, Job>;
  /** The Jobs that do not move, in the order in which they run. */
  readonly #staying: readonly Placed<Job>[];
  readonly #stayingAfter = new Map<string, Placed<Job> | undefined>();
  readonly #targets = new Map<Input, Slot>();
  readonly #inputChanges = new Map<Input, InputChange>();

  constructor({ jobs, inputs }: Inventory, schedule: Schedule, tool: Tool) {
    this.#tool = tool;
    this.#directory = new InputDirectory(inputs);
    for (const job of jobs) this.#plan(job, schedule);
    this.#staying = inOrder(jobs, (job) => (this.#ofJobs.has(job) ? undefined : tool.slotOf(job)));
    const stuck = jobs.filter((job) => schedule.cycles.has(job) || isAdvice(this.#ofJobs.get(job)));
    this.#blockers = schedule.graph.waitersOf(stuck);
    for (const [job, move] of this.#ofJobs) {
      const blocker = this.#blockers.get(job);
      if (!blocker || 'advice' in move) continue;
      this.#ofJobs.set(job, { advice: `first mend ${titleOf(blocker)}, which it waits for` });
    }
    for (const move of [...this.#ofJobs.values(), ...this.#ofInputs.values()]) this.#claim(move);
    for (const [job, move] of this.#ofInputs) if (isAdvice(move)) this.#share(job);
  }

  /** The inputs that the stream creates only after the Job. */
  lateInputsOf(job: Job): LateInput[] {
    const slot = this.#tool.slotOf(job);
    return slot ? this.#lateAmong(this.#directory.inputsOf(job), slot) : [];
  }

  /** An input that has been deleted again, as a hook that succeeded, when the Job runs at `slot`. */
  deletedInputOf(job: Job): { readonly input: Input; readonly slot: Slot } | undefined {
    for (const slot of this.#tool.slotsOf(job)) {
      for (const copies of this.#directory.inputsOf(job)) {
        const [first, lasting] = [this.#firstOf(copies, 0), this.#firstOf(copies, slot.phase)];
        if (
          first &&
          first.slot.phase < slot.phase &&
          (lasting?.slot.phase ?? Infinity) > slot.phase
        )
          return { input: first.input, slot };
      }
    }
    return undefined;
  }

  /** A Job that comes before this one now, and would come after it once it has moved. */
  overtakenBy(job: Job): Job | undefined {
    const move = this.#ofJobs.get(job);
    const own = this.#tool.slotOf(job);
    if (!move || 'advice' in move || !own) return undefined;
    const next = cached(this.#stayingAfter, move.slot.description, () =>
      this.#staying.find(({ slot }) => !isInTime(slot, move.slot)),
    );
    return next && !isInTime(own, next.slot) ? next.item : undefined;
  }

  /** Whether something keeps the Job from finishing that needs a person. */
  isStuck(job: Job): boolean {
    return this.#blockers.has(job) || isAdvice(this.#ofInputs.get(job));
  }

  /** Set for a Job that runs after one of its waiters. */
  remedyForDeadlock(job: Job): Remedy | undefined {
    return this.#remedyOf(this.#ofJobs.get(job));
  }

  /** Set for a Job with late inputs. */
  remedyForInputs(job: Job): Remedy | undefined {
    return this.#remedyOf(this.#ofInputs.get(job));
  }

  #plan(job: Job, { earliest }: Schedule): void {
    const own = this.#tool.slotOf(job);
    const leave = wrongEventOf(job, this.#tool) && LEAVE_ALONE;
    if (own && this.lateInputsOf(job).length > 0) {
      this.#ofInputs.set(job, leave || this.#moveTo(job, own, undefined));
    }
    const waiter = earliest.get(job)?.first;
    const needed = waiter && this.#tool.slotOf(waiter);
    if (!needed || isInTime(own, needed)) return;
    const remedy = leave || this.#tool.advance(job, needed, waiter);
    this.#ofJobs.set(job, 'advice' in remedy ? remedy : this.#moveTo(job, needed, remedy.changes));
  }

  /** `changes` move the Job itself. Without them it is at `slot` already. */
  #moveTo(job: Job, slot: Slot, changes: readonly Change[] | undefined): Move {
    const late = this.#lateAmong(this.#directory.inputsOf(job), slot);
    const account = late.find(({ input }) => input.kind === 'ServiceAccount');
    // The Job keeps the rights that it would have had, had it run where it or its account was.
    const lastPhase = Math.max(this.#tool.slotOf(job)?.phase ?? 0, account?.slot.phase ?? 0);
    const ofAccount = () => [
      ...this.#directory.rightsOf(job),
      ...this.#directory.pullSecretsOf(job),
    ];
    const rights = changes || account ? this.#lateAmong(ofAccount(), slot) : [];
    const needs = [...late, ...rights.filter((each) => each.slot.phase <= lastPhase)];
    for (const { input } of needs) {
      const remedy = this.#tool.advanceInput(input, slot);
      const cannot = `${titleOf(input)} cannot safely be created by ${slot.description}`;
      if ('advice' in remedy) return { advice: `${cannot}: ${remedy.advice}` };
      if (input.pinned)
        return { advice: `${cannot}, since ${input.pinned}: reorder them yourself` };
    }
    return { slot, changes: changes ?? [], inputs: needs.map(({ input }) => input) };
  }

  #lateAmong(needs: readonly Copies[], slot: Slot): LateInput[] {
    return needs.flatMap((copies) => {
      const first = this.#firstOf(copies, slot.phase);
      return first && !isInTime(first.slot, slot) ? [first] : [];
    });
  }

  /** An object that the tool never creates is taken to come from elsewhere. */
  #firstOf(copies: Copies, phase: number): LateInput | undefined {
    const byPhase = cached(this.#firsts, copies, () => new Map<number, LateInput | undefined>());
    return cached(byPhase, phase, () => {
      let first: LateInput | undefined;
      for (const input of copies) {
        const slot = this.#tool.slotOf(input, phase);
        if (slot && !isInTime(first?.slot, slot)) first = { input, slot };
      }
      return first;
    });
  }

  #claim(move: Move): void {
    if ('advice' in move) return;
    for (const input of move.inputs) {
      const known = this.#targets.get(input) ?? move.slot;
      // A hook has one wave for all its phases, so the lowest must serve.
      const wave = Math.min(known.wave, move.slot.wave);
      this.#targets.set(input, { ...(known.phase < move.slot.phase ? known : move.slot), wave });
    }
  }

  /** Other Jobs may have moved all that this one misses, although it could not have itself. */
  #share(job: Job): void {
    const slot = this.#tool.slotOf(job);
    const inputs = this.lateInputsOf(job).map(({ input }) => input);
    if (slot && inputs.every((input) => isInTime(this.#targets.get(input), slot))) {
      this.#ofInputs.set(job, { slot, changes: [], inputs });
    }
  }

  #remedyOf(move: Move | undefined): Remedy | undefined {
    if (!move || 'advice' in move) return move;
    const inputs = move.inputs.map((input) =>
      cached(this.#inputChanges, input, () => {
        const remedy = this.#tool.advanceInput(input, this.#targets.get(input) ?? move.slot);
        return { input, changes: 'changes' in remedy ? remedy.changes : [] };
      }),
    );
    return { changes: move.changes, inputs };
  }
}

function isAdvice(move: Move | undefined): boolean {
  return move !== undefined && 'advice' in move;
}
