import { customResourceDefinition, type CustomResourceDefinition } from '@trueup/core/schema';
import { RECEIPT_KIND } from '../policy.ts';
import { RECEIPT_PLURAL, receiptSchema } from './format.ts';

export function receiptCrd(): CustomResourceDefinition {
  return customResourceDefinition({
    kind: RECEIPT_KIND.kind,
    plural: RECEIPT_PLURAL,
    scope: 'Namespaced',
    description: 'The evidence for a batch of deletions by snapshot-gc. It is not a backup.',
    schema: receiptSchema,
    columns: [
      { name: 'Policy', type: 'string', jsonPath: '.spec.policy' },
      { name: 'Phase', type: 'string', jsonPath: '.metadata.labels.trueup\\.dev/phase' },
      { name: 'Deleted', type: 'integer', jsonPath: '.status.deleted' },
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ],
  });
}
