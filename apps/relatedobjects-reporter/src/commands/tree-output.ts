// Pure: a parent's reports -> what `tree` prints.
import { counted, describeRef, printable, type Palette, type UidRef } from '@trueup/core';
import type { ObjectReference } from '@trueup/core/policy';
import type { Finding, Report } from '../reports/format.ts';

const OUTPUT_VERSION = 1;

interface TreeReport {
  readonly name: string;
  readonly policy: string;
  readonly relatedObjects: readonly ObjectReference[];
  readonly total: number;
  readonly findings: readonly Finding[];
  readonly findingCount: number;
}

export interface Tree {
  readonly version: number;
  readonly parent: UidRef;
  readonly reports: readonly TreeReport[];
}

interface Node {
  readonly text: string;
  readonly children?: readonly Node[];
}

export function toTree(parent: UidRef, reports: readonly Report[]): Tree {
  return {
    version: OUTPUT_VERSION,
    parent,
    reports: reports.map(
      ({ metadata, policy = '', relatedObjects = [], findings = [], ...rest }) => ({
        name: metadata.name,
        policy,
        relatedObjects,
        total: rest.total ?? relatedObjects.length,
        findings,
        findingCount: rest.findingCount ?? findings.length,
      }),
    ),
  };
}

export function drawTree({ parent, reports }: Tree, colours: Palette): string {
  const drawings = reports.map((report) => {
    const { policy, total, findingCount } = report;
    const findings = (findingCount > 0 ? colours.red : colours.green)(
      counted(findingCount, 'finding'),
    );
    const head = `${colours.bold(printable(describeRef(parent)))}  policy ${printable(policy)}, ${counted(total, 'member')}, ${findings}`;
    return [head, ...branches(nodesOf(report, colours), ''), ''].join('\n');
  });
  return drawings.join('\n');
}

/** A finding hangs under its member. One about anything else gets a line of its own. */
function nodesOf(report: TreeReport, { cyan, dim, red, yellow }: Palette): Node[] {
  const byObject = Map.groupBy(report.findings, (finding) => finding.object);
  const findingsOf = (object: string): Node[] =>
    (byObject.get(object) ?? []).map(({ type, message }) => ({
      text: (type === 'Drifted' ? yellow : red)(printable(`${type}: ${message}`)),
    }));
  const members = report.relatedObjects.map((member) => ({
    text: `${cyan(printable(describeRef(member)))}  ${dim(printable(`version ${member.resourceVersion}`))}`,
    children: findingsOf(describeRef(member)),
  }));
  const listed = new Set(report.relatedObjects.map(describeRef));
  const others = [...byObject.keys()]
    .filter((object) => !listed.has(object))
    .map((object) => ({ text: dim(printable(object)), children: findingsOf(object) }));
  const more = (count: number, what: string): Node[] =>
    count > 0 ? [{ text: dim(`… and ${counted(count, `more ${what}`)}`) }] : [];
  return [
    ...members,
    ...more(report.total - members.length, 'member'),
    ...others,
    ...more(report.findingCount - report.findings.length, 'finding'),
  ];
}

function branches(nodes: readonly Node[], indent: string): string[] {
  return nodes.flatMap(({ text, children = [] }, index) => {
    const isLast = index === nodes.length - 1;
    return [
      `${indent}${isLast ? '└── ' : '├── '}${text}`,
      ...branches(children, indent + (isLast ? '    ' : '│   ')),
    ];
  });
}
