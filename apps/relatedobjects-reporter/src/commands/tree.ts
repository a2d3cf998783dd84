import {
  compareText,
  describeRef,
  Failure,
  palette,
  printableJson,
  refOf,
  type UidRef,
} from '@trueup/core';
import { namespaceOption, outputOption, type Cli, type Connection } from '@trueup/core/cli';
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

export function treeCommand(cli: Pick<Cli<Spec, OpenPolicy>, 'connect' | 'resolve'>): Command {
  return new Command('tree')
    .description('draw a parent, its members and its findings; exits 1 if there are findings')
    .argument('<kind/name>', 'the parent, such as deployment/web')
    .addOption(namespaceOption())
    .addOption(outputOption('json'))
    .action(async (typed: string, { namespace, output }: Options) => {
      const ref = await cli.resolve(typed, namespace);
      const connection = cli.connect();
      const found = await connection.client.find(ref, { metadataOnly: true });
      if (!found) throw new Failure(`${describeRef(ref)} does not exist`);
      const parent = refOf(found);
      const tree = toTree(parent, await reportsOf(parent, connection));
      process.stdout.write(
        output === 'json'
          ? printableJson(tree)
          : drawTree(tree, palette(process.stdout, process.env)),
      );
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
