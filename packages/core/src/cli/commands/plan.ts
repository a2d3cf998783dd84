import { setImmediate } from 'node:timers/promises';
import { Command } from 'commander';
import { missingRight } from '../../client/api-error.ts';
import { Failure } from '../../errors.ts';
import { compareText, describeRef, type ObjectRef } from '../../objects/object.ts';
import type { OpenPolicy } from '../../policy/contract.ts';
import type { PlannedAction, Preview } from '../../policy/planned-action.ts';
import type { KnownPolicy, Policy } from '../../policy/policy.ts';
import type { Runnable } from '../../policy/runnable.ts';
import { ProblemSet } from '../../policy/status/problems.ts';
import { inParallel } from '../../queue/parallel.ts';
import type { CommonSpec } from '../../schema/policy-kind.ts';
import { palette, printableJson } from '../../terminal.ts';
import type { Cli, Connection, Inspected } from '../definition.ts';
import { fileOption, outputOption } from '../flags.ts';
import { planAsJson, planAsText, type PolicyPlan } from './plan-output.ts';
import { readPolicyFiles } from './policy-files.ts';

/** Previews that never wait would keep the progress line from being drawn. */
const KEYS_BETWEEN_BREATHS = 500;

export function planCommand<Spec extends CommonSpec, C extends OpenPolicy>(
  cli: Cli<Spec, C>,
): Command {
  return new Command('plan')
    .description('show what these policies would do to the live cluster; writes nothing')
    .addOption(fileOption().makeOptionMandatory())
    .addOption(outputOption('json'))
    .action(async ({ filename, output }: { filename: string[]; output?: 'json' }) => {
      const given = await readPolicyFiles(cli.definition.policy, filename);
      const opened = await cli.inspect(await amongLive(cli, given));
      const plans: PolicyPlan[] = [];
      for (const one of opened.slice(0, given.length))
        plans.push(await previewAll(one, cli.connect()));
      process.stdout.write(
        output === 'json'
          ? printableJson(planAsJson(plans))
          : planAsText(plans, palette(process.stdout, process.env)),
      );
      const isTroubled = plans.some(
        ({ fault, problems }) => problems.length > 0 || (fault && fault.reason !== 'Suspended'),
      );
      process.exitCode = isTroubled ? 1 : 0;
    });
}

/** The given policies first, each with the UID of the live one that it would replace. */
async function amongLive<Spec extends CommonSpec, C extends OpenPolicy>(
  cli: Cli<Spec, C>,
  given: readonly Policy<Spec>[],
): Promise<KnownPolicy<Spec>[]> {
  const live = await cli.livePolicies().catch((error: unknown) => {
    if (!missingRight(error)) throw error;
    process.stderr.write(
      `warning: ${missingRight(error)}; planning as if the cluster had no policies\n`,
    );
    return [];
  });
  const others = live.filter((one) => !given.some((policy) => policy.name === one.name));
  return [
    ...given.map((policy) => ({
      ...policy,
      uid: live.find((one) => one.name === policy.name)?.uid ?? '',
    })),
    ...(cli.definition.policiesInteract ? others : []),
  ];
}

/** What cannot be read is a note and no problem, since a suspended policy never fails a plan. */
async function previewUnopened<Spec>({
  policy,
  fault,
  previewSuspended,
}: Inspected<Spec, OpenPolicy>): Promise<PolicyPlan> {
  const plan = { name: policy.name, fault, actions: [], problems: [], notes: [] };
  try {
    return { ...plan, actions: (await previewSuspended?.()) ?? [] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { ...plan, notes: [`cannot tell what a run would remove: ${error.message}`] };
  }
}

async function previewAll<Spec>(
  inspected: Inspected<Spec, OpenPolicy>,
  { flags, progress }: Connection,
): Promise<PolicyPlan> {
  const { policy, controller, runnables = [], fault } = inspected;
  if (!controller) return previewUnopened(inspected);
  const keys = runnables.flatMap((runnable) =>
    [...new Set(runnable.keys())].map((key) => ({ runnable, key })),
  );
  const actions: PlannedAction[] = [];
  const problems = new ProblemSet();
  let done = 0;
  const work = async ({ runnable, key }: (typeof keys)[number]): Promise<void> => {
    const found = await previewKey(runnable, key, policy);
    for (const action of found.actions) actions.push(action);
    problems.set(String(++done), found.problems ?? []);
    if (done % KEYS_BETWEEN_BREATHS < flags.concurrency) await setImmediate();
  };
  await progress.during(
    () => `${policy.name}: planned ${done} of ${keys.length}`,
    inParallel(keys, flags.concurrency, work),
  );
  actions.sort((a, b) => compareText(describeRef(a.object), describeRef(b.object)));
  return {
    name: policy.name,
    fault,
    actions,
    problems: problems.all(),
    notes: controller.previewSummary?.(actions) ?? [],
  };
}

async function previewKey(runnable: Runnable, key: string, policy: ObjectRef): Promise<Preview> {
  try {
    return await runnable.preview(key);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const object = runnable.objectOf(key) ?? policy;
    return { actions: [], problems: [{ object, reason: 'Failing', message: error.message }] };
  }
}
