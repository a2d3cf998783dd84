import { compareText, describeRef, Failure, refOf, type UidRef } from '@trueup/core';
import {
  namespaceOption,
  outputOption,
  printResult,
  type Cli,
  type Connection,
} from '@trueup/core/cli';
import { KindNotFoundError } from '@trueup/core/client';
import type { OpenPolicy } from '@trueup/core/policy';
import { Command } from 'commander';
import type { Spec } from '../policy.ts';
import { REPORT_KIND, type Report } from '../reports/format.ts';
import { isOwn } from '../reports/naming.ts';
import { drawTree, toTree } from './tree-output.ts';

interface Options {
  readonly namespace?: string;
  readonly output?: 'json';
}

export function treeCommand(cli: Cli<Spec, OpenPolicy>): Command {
  return new Command('tree')
    .description('draw a parent, its members and its findings; exits 1 if there are findings')
    .argument('<kind/name>', 'the parent, such as deployment/web')
    .addOption(namespaceOption())
    .addOption(outputOption('json'))
    .action(async (typed: string, { namespace, output }: Options) => {
      const parent = refOf(await cli.get(typed, namespace));
      const tree = toTree(parent, await reportsOf(parent, cli.connect()));
      printResult(output, tree, drawTree);
      process.exitCode = tree.reports.some((report) => report.findingCount > 0) ? 1 : 0;
    });
}

/** One for each policy that selects the parent. */
async function reportsOf(parent: UidRef, { client, flags }: Connection): Promise<Report[]> {
  const namespace = parent.namespace ?? flags.systemNamespace;
  const isAbout = (report: Report): boolean => report.parent?.uid === parent.uid && isOwn(report);
  const reports: Report[] = [];
  try {
    for await (const page of client.pages(REPORT_KIND, { namespace }))
      reports.push(...page.items.filter(isAbout));
  } catch (error) {
    if (!(error instanceof KindNotFoundError)) throw error;
    throw new Failure(`${error.message}; install the app, or try a policy with the plan command`);
  }
  if (reports.length > 0)
    return reports.toSorted((a, b) => compareText(a.policy ?? '', b.policy ?? ''));
  const hint = parent.namespace ? '' : ', and that --system-namespace is right';
  throw new Failure(
    `${describeRef(parent)} has no report in ${namespace}; check that a RelatedObjectsPolicy selects it and is Ready${hint}`,
  );
}
