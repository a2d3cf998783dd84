// A whole app: each DefaultLabel gives a label to the objects that it selects and that lack it.
import { refOf, type KubeObject } from '@trueup/core';
import { accessToSelection, main } from '@trueup/core/cli';
import { keyPatch, pendingEdits } from '@trueup/core/client';
import { OpenPolicies, type PolicyContext, type Seen } from '@trueup/core/policy';
import {
  commonSpecFields,
  definePolicyKind,
  labelKeySchema,
  selectionSchema,
} from '@trueup/core/schema';
import * as z from 'zod';

const spec = z.strictObject({
  objects: selectionSchema.describe('The objects to label.'),
  key: labelKeySchema.describe("The label's key."),
  value: z.string().max(63).describe('Its value, where an object has none.'),
  ...commonSpecFields,
});
type Spec = z.infer<typeof spec>;

/** Pure: what is seen of one object -> the edit that it needs, its problems and its counts. */
function plan({ key, value }: Spec, seen: Seen<KubeObject>) {
  if (seen.type === 'failed') {
    const { object, message } = seen;
    return { problems: [{ object: refOf(object), reason: 'ExpressionFailed', message }] };
  }
  if (seen.type !== 'selected') return {};
  const { labels = {} } = seen.object.metadata;
  if (Object.hasOwn(labels, key)) return { counts: { labelled: 1 } };
  const edit = { map: ['metadata', 'labels'], key, value };
  return { write: { object: seen.object, edit }, counts: { unlabelled: 1 } };
}

function declareReconciler(context: PolicyContext<Spec>): void {
  const { policy, client, writes } = context;
  const { key, value } = policy.spec;
  const objects = context.select(policy.spec.objects, {
    at: 'spec.objects',
    fields: [['metadata', 'labels', key]],
    skipUnselected: true,
  });
  context.reconciler({
    name: 'objects',
    locksObject: true,
    keys: () => objects.watch.keys(),
    subscribe: (queue) => objects.onChange((changed) => queue.enqueue(changed)),
    objectOf: (name) => objects.watch.refFor(name),
    observe(name) {
      const seen = objects.lookup(name);
      return seen.type === 'absent' || seen.type === 'unselected' ? undefined : seen;
    },
    plan: (seen) => plan(policy.spec, seen),
    async apply({ write }) {
      if (!write) return {};
      const [object, { resourceVersion }] = [refOf(write.object), write.object.metadata];
      const patch = keyPatch(write.object, [write.edit]) ?? {};
      // A write that is refused, dropped or undone again and again becomes a problem, not a loop.
      const result = await writes.attempt({ object, goal: value }, async () => {
        const written = await client.patch(object, patch, { resourceVersion });
        objects.watch.accept(written);
        return pendingEdits(written, [write.edit]).length === 0;
      });
      return result.type === 'blocked' ? { blocked: [result] } : { counts: { labelled: 1 } };
    },
    describe({ write }) {
      const changes = [{ field: `metadata.labels.${key}`, after: value }];
      return write ? [{ action: 'update', object: refOf(write.object), changes }] : [];
    },
  });
}

await main({
  name: 'default-label',
  version: '1.0.0',
  description: 'Gives objects a label that they lack.',
  policy: definePolicyKind({
    apiVersion: 'example.com/v1',
    kind: 'DefaultLabel',
    plural: 'defaultlabels',
    description: 'Gives a label to the objects that lack it.',
    spec,
    status: {
      labelled: z.int().describe('Selected objects that have the label.'),
      unlabelled: z.int().describe('Those that lack it.'),
    },
  }),
  access: (policies) => policies.flatMap((one) => accessToSelection(one.spec.objects, ['patch'])),
  start(app) {
    const policies = new OpenPolicies(app);
    policies.countGauge('labelled', 'Selected objects that have the label.');
    return {
      open(context) {
        declareReconciler(context);
        policies.add(context);
        return {
          status: (counts) => ({
            fields: { labelled: counts.get('labelled'), unlabelled: counts.get('unlabelled') },
            summary: `${counts.get('unlabelled')} without the label`,
          }),
        };
      },
    };
  },
});
