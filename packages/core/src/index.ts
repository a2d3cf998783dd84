// Objects
export * from './objects/object.ts';
export * from './objects/fields.ts';

// Client
export {
  ApiError,
  ConnectionError,
  FencedError,
  isRefusal,
  isStale,
  KindNotFoundError,
  missingRight,
  type StatusCause,
} from './client/api-error.ts';
export {
  Client,
  type ClientOptions,
  type DeleteOptions,
  type Fence,
  type JsonPatchOperation,
  type MergePatch,
  type WriteOptions,
} from './client/client.ts';
export type { Discovery, Resource } from './client/discovery.ts';
export type { Credentials, Endpoint } from './client/endpoint.ts';
export {
  loadEndpoint,
  podNamespace,
  type KubeconfigOptions,
  type LoadedEndpoint,
} from './client/kubeconfig.ts';
export {
  isNotFound,
  type CallOptions,
  type GetOptions,
  type ListOptions,
  type Page,
  type Reader,
} from './client/reader.ts';

// Informers
export { describeState } from './cache/informer.ts';
export { Informers, type InformersOptions, type View } from './cache/informers.ts';
export { KeyIndex } from './cache/key-index.ts';
export type { Derivation } from './cache/projection.ts';
export type { SyncState } from './cache/reflector.ts';
export type { ChangeListener } from './cache/store.ts';
export type { Lookup, Watch } from './cache/watch.ts';

// Queue
export { backoffMs, type BackoffPolicy } from './queue/backoff.ts';
export {
  Controller,
  type Attempt,
  type ControllerOptions,
  type Result,
} from './queue/controller.ts';
export { inParallel } from './queue/parallel.ts';
export { RetryBudget } from './queue/retry-budget.ts';
export type { Priority } from './queue/work-queue.ts';

// Patches
export { setFinalizer } from './client/finalizers.ts';
export { jsonPointer, keyPatch, pendingEdits, type KeyEdit } from './client/key-patch.ts';
export { otherManagerOf } from './client/managers.ts';
export { WriteGuard, type Blocked, type Guarded, type Intent } from './policy/write-guard.ts';

// Status
export { toConditions, type Condition, type Verdict } from './policy/status/conditions.ts';
export * from './policy/status/related-objects.ts';
export { EventRecorder, type KubeEvent } from './policy/status/events.ts';
export { clip, type ListedProblem, type Problem } from './policy/status/problems.ts';

// Leader election, metrics, logs, time and signals
export { Election, type ElectionOptions, type LeaseTiming } from './leader/election.ts';
export { observeControllers } from './metrics/controller-metrics.ts';
export {
  Metrics,
  type Counter,
  type Gauge,
  type Histogram,
  type Labels,
} from './metrics/metrics.ts';
export { createLogger, type Logger, type LogLevel } from './log.ts';
export { settlesWithin, sleep, systemClock, timestamp, type Clock } from './clock.ts';
export { aborted, childController, Listeners, onAbort } from './signals.ts';

// Schemas and expressions
export {
  compileExpression,
  ExpressionError,
  type Evaluation,
  type ExpectedType,
  type Expression,
} from './cel/expression.ts';
export {
  API_VERSION,
  customResourceDefinition,
  GROUP,
  withListMapKeys,
  withRules,
  type CustomResourceDefinition,
  type PrinterColumn,
} from './schema/crd.ts';
export { durationSchema, formatDuration, parseDuration } from './schema/duration.ts';
export { dottedPathSchema, parseDottedPath } from './schema/field-path.ts';
export {
  annotationKeySchema,
  isAnnotationKey,
  isLabelKey,
  isLabelValue,
  isNamespaceName,
  isObjectName,
  labelKeySchema,
} from './schema/names.ts';
export {
  commonSpecFields,
  definePolicyKind,
  type CommonSpec,
  type PolicyKind,
} from './schema/policy-kind.ts';
export {
  expressionSchema,
  kindRefSchema,
  linkedSelectionSchema,
  linkSchema,
  selectionSchema,
  type Link,
  type LinkedSelection,
  type Selection,
} from './schema/selection.ts';
export {
  labelSelectorSchema,
  matchesSelector,
  selectorKeys,
  selectorToQuery,
  type LabelSelector,
} from './schema/selector.ts';

// Policies
export type { ChildChange, Children, Parent } from './policy/children.ts';
export type * from './policy/contract.ts';
export { policyRef, type KnownPolicy, type Policy, type PolicyDirectory } from './policy/policy.ts';
export {
  compileFor,
  NAMESPACE_KIND,
  type Judgement,
  type Seen,
  type Selected,
  type SelectOptions,
} from './policy/selected.ts';
export type { Fault, Need } from './policy/watch-set.ts';

// Apps and their commands
export type { Cli, Connection } from './cli/connection.ts';
export type * from './cli/definition.ts';
export {
  bindAddressOption,
  fileOption,
  namespaceOption,
  outputOption,
  type Flags,
} from './cli/flags.ts';
export type { Inspected } from './cli/inspect.ts';
export { listen, type BindAddress } from './cli/listen.ts';
export { main } from './cli/main.ts';
export { submitRequest } from './cli/commands/request.ts';
export { toYamlStream } from './cli/commands/yaml-output.ts';
export { Failure, InvalidSpecError, messageOf, UsageError } from './errors.ts';
export * from './manifests/index.ts';
export {
  accessToEvents,
  accessToSelection,
  WATCH,
  type Access,
  type NamedResource,
  type Verb,
} from './cli/rbac/access.ts';
export { counted, palette, printable, printableJson, type Palette } from './terminal.ts';
