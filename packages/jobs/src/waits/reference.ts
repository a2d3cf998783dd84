import type { LabelSelector } from '@trueup/core/schema';

/** Stands for kubectl's `--all-namespaces`. No namespace can have this name. */
export const ANY_NAMESPACE = '*';

/** How a waiter names Jobs. Without a namespace it means its own. */
export type JobReference = { readonly namespace: string | undefined } & (
  | { readonly name: string }
  | {
      readonly selector: LabelSelector;
      /** Whether the wait covers only the matching Jobs that exist when it starts. */
      readonly existingOnly: boolean;
    }
);
