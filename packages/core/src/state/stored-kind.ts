import * as z from 'zod';
import type { KindRef } from '../objects/object.ts';
import {
  customResourceDefinition,
  GROUP,
  type CustomResourceDefinition,
  type PrinterColumn,
  type ResourceDefinition,
} from '../schema/crd.ts';

/** Names the policy that a stored object belongs to. */
export const POLICY_LABEL = `${GROUP}/policy`;

const AGE: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** How stored state names an object. */
export const objectRefSchema = z.object({
  apiVersion: z.string().describe('Its group and version.'),
  kind: z.string().describe('Its kind.'),
  namespace: z.string().optional().describe('Its namespace, if it has one.'),
  name: z.string().describe('Its name.'),
});

export const uidRefSchema = objectRefSchema.extend({ uid: z.string().describe('Its UID.') });

/** A namespaced kind in which an app keeps state. It can stand for itself in an `Access`. */
export interface StoredKind {
  readonly group: string;
  readonly plural: string;
  readonly namespaced: true;
  crd(): CustomResourceDefinition;
}

export function defineStoredKind(
  { apiVersion, kind }: KindRef,
  definition: Pick<ResourceDefinition, 'plural' | 'description' | 'schema' | 'columns'>,
): StoredKind {
  const columns = [...definition.columns, AGE];
  return {
    group: apiVersion.split('/')[0] ?? '',
    plural: definition.plural,
    namespaced: true,
    crd: () =>
      customResourceDefinition({ ...definition, apiVersion, kind, scope: 'Namespaced', columns }),
  };
}
