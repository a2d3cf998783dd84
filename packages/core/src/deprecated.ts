// Names of the root entry that have moved to the entry of their layer, or were never meant for users.
export {
  /** @deprecated Import it from `@trueup/core/client`. */
  ApiError,
  /** @deprecated Import it from `@trueup/core/client`. */
  ConnectionError,
  /** @deprecated Import it from `@trueup/core/client`. */
  FencedError,
  /** @deprecated Import it from `@trueup/core/client`. */
  isRefusal,
  /** @deprecated Import it from `@trueup/core/client`. */
  isStale,
  /** @deprecated Import it from `@trueup/core/client`. */
  KindNotFoundError,
  /** @deprecated Import it from `@trueup/core/client`. */
  missingRight,
  /** @deprecated Import it from `@trueup/core/client`. */
  type StatusCause,
  /** @deprecated Import it from `@trueup/core/client`. */
  Client,
  /** @deprecated Import it from `@trueup/core/client`. */
  type ClientOptions,
  /** @deprecated Import it from `@trueup/core/client`. */
  type DeleteOptions,
  /** @deprecated Import it from `@trueup/core/client`. */
  type Fence,
  /** @deprecated Import it from `@trueup/core/client`. */
  type JsonPatchOperation,
  /** @deprecated Import it from `@trueup/core/client`. */
  type MergePatch,
  /** @deprecated Import it from `@trueup/core/client`. */
  type WriteOptions,
  /** @deprecated Import it from `@trueup/core/client`. */
  type Discovery,
  /** @deprecated Import it from `@trueup/core/client`. */
  type Resource,
  /** @deprecated Import it from `@trueup/core/client`. */
  type Credentials,
  /** @deprecated Import it from `@trueup/core/client`. */
  type Endpoint,
  /** @deprecated Import it from `@trueup/core/client`. */
  setFinalizer,
  /** @deprecated Import it from `@trueup/core/client`. */
  jsonPointer,
  /** @deprecated Import it from `@trueup/core/client`. */
  keyPatch,
  /** @deprecated Import it from `@trueup/core/client`. */
  pendingEdits,
  /** @deprecated Import it from `@trueup/core/client`. */
  type KeyEdit,
  /** @deprecated Import it from `@trueup/core/client`. */
  loadEndpoint,
  /** @deprecated Import it from `@trueup/core/client`. */
  podNamespace,
  /** @deprecated Import it from `@trueup/core/client`. */
  type KubeconfigOptions,
  /** @deprecated Import it from `@trueup/core/client`. */
  type LoadedEndpoint,
  /** @deprecated Import it from `@trueup/core/client`. */
  isNotFound,
  /** @deprecated Import it from `@trueup/core/client`. */
  type CallOptions,
  /** @deprecated Import it from `@trueup/core/client`. */
  type GetOptions,
  /** @deprecated Import it from `@trueup/core/client`. */
  type ListOptions,
  /** @deprecated Import it from `@trueup/core/client`. */
  type Page,
  /** @deprecated Import it from `@trueup/core/client`. */
  type Reader,
} from './client/index.ts';
export {
  /** @deprecated Import it from `@trueup/core/cache`. */
  describeState,
  /** @deprecated Import it from `@trueup/core/cache`. */
  Informers,
  /** @deprecated Import it from `@trueup/core/cache`. */
  type InformersOptions,
  /** @deprecated Import it from `@trueup/core/cache`. */
  KeyIndex,
  /** @deprecated Import it from `@trueup/core/cache`. */
  type Derivation,
  /** @deprecated Import it from `@trueup/core/cache`. */
  type SyncState,
  /** @deprecated Import it from `@trueup/core/cache`. */
  type ChangeListener,
  /** @deprecated Import it from `@trueup/core/cache`. */
  type View,
  /** @deprecated Import it from `@trueup/core/cache`. */
  type Lookup,
  /** @deprecated Import it from `@trueup/core/cache`. */
  type Watch,
} from './cache/index.ts';
export {
  /** @deprecated Import it from `@trueup/core/queue`. */
  observeControllers,
  /** @deprecated Import it from `@trueup/core/queue`. */
  backoffMs,
  /** @deprecated Import it from `@trueup/core/queue`. */
  type BackoffPolicy,
  /** @deprecated Import it from `@trueup/core/queue`. */
  Controller,
  /** @deprecated Import it from `@trueup/core/queue`. */
  type Attempt,
  /** @deprecated Import it from `@trueup/core/queue`. */
  type ControllerOptions,
  /** @deprecated Import it from `@trueup/core/queue`. */
  type Result,
  /** @deprecated Import it from `@trueup/core/queue`. */
  inParallel,
  /** @deprecated Import it from `@trueup/core/queue`. */
  type Priority,
} from './queue/index.ts';
export {
  /** @deprecated Import it from `@trueup/core/leader`. */
  Election,
  /** @deprecated Import it from `@trueup/core/leader`. */
  type ElectionOptions,
  /** @deprecated Import it from `@trueup/core/leader`. */
  type LeaseTiming,
} from './leader/index.ts';
export {
  /** @deprecated Import it from `@trueup/core/cel`. */
  compileExpression,
  /** @deprecated Import it from `@trueup/core/cel`. */
  ExpressionError,
  /** @deprecated Import it from `@trueup/core/cel`. */
  type Evaluation,
  /** @deprecated Import it from `@trueup/core/cel`. */
  type ExpectedType,
  /** @deprecated Import it from `@trueup/core/cel`. */
  type Expression,
} from './cel/index.ts';
export {
  /** @deprecated Import it from `@trueup/core/schema`. */
  API_VERSION,
  /** @deprecated Import it from `@trueup/core/schema`. */
  customResourceDefinition,
  /** @deprecated Import it from `@trueup/core/schema`. */
  GROUP,
  /** @deprecated Import it from `@trueup/core/schema`. */
  withListMapKeys,
  /** @deprecated Import it from `@trueup/core/schema`. */
  withRules,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type CustomResourceDefinition,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type PrinterColumn,
  /** @deprecated Import it from `@trueup/core/schema`. */
  durationSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  formatDuration,
  /** @deprecated Import it from `@trueup/core/schema`. */
  parseDuration,
  /** @deprecated Import it from `@trueup/core/schema`. */
  dottedPathSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  parseDottedPath,
  /** @deprecated Import it from `@trueup/core/schema`. */
  annotationKeySchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  isAnnotationKey,
  /** @deprecated Import it from `@trueup/core/schema`. */
  isLabelKey,
  /** @deprecated Import it from `@trueup/core/schema`. */
  isLabelValue,
  /** @deprecated Import it from `@trueup/core/schema`. */
  isNamespaceName,
  /** @deprecated Import it from `@trueup/core/schema`. */
  isObjectName,
  /** @deprecated Import it from `@trueup/core/schema`. */
  labelKeySchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  commonSpecFields,
  /** @deprecated Import it from `@trueup/core/schema`. */
  definePolicyKind,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type CommonSpec,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type PolicyKind,
  /** @deprecated Import it from `@trueup/core/schema`. */
  expressionSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  kindRefSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  linkedSelectionSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  linkSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  selectionSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type Link,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type LinkedSelection,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type Selection,
  /** @deprecated Import it from `@trueup/core/schema`. */
  labelSelectorSchema,
  /** @deprecated Import it from `@trueup/core/schema`. */
  matchesSelector,
  /** @deprecated Import it from `@trueup/core/schema`. */
  selectorKeys,
  /** @deprecated Import it from `@trueup/core/schema`. */
  selectorToQuery,
  /** @deprecated Import it from `@trueup/core/schema`. */
  type LabelSelector,
} from './schema/index.ts';
export {
  /** @deprecated Import it from `@trueup/core/policy`. */
  type App,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type AppContext,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Finalizer,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Task,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type TaskOptions,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type ChildChange,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Children,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Parent,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type PolicyContext,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type PolicyController,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type RequestResult,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type StatusReport,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type BindAddress,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Flags,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type FieldChange,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type PlannedAction,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Preview,
  /** @deprecated Import it from `@trueup/core/policy`. */
  policyRef,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type KnownPolicy,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Policy,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type PolicyDirectory,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Outcome,
  /** @deprecated Import it from `@trueup/core/policy`. */
  compileFor,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Judgement,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Seen,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Selected,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type SelectOptions,
  /** @deprecated Import it from `@trueup/core/policy`. */
  toConditions,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Condition,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Verdict,
  /** @deprecated Import it from `@trueup/core/policy`. */
  EventRecorder,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type KubeEvent,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type ListedProblem,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Problem,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Fault,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Need,
  /** @deprecated Import it from `@trueup/core/policy`. */
  WriteGuard,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Blocked,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Guarded,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type Intent,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type ObjectReference,
  /** @deprecated Import it from `@trueup/core/policy`. */
  type OpenShiftReference,
  /** @deprecated Import it from `@trueup/core/policy`. */
  toObjectReference,
  /** @deprecated Import it from `@trueup/core/policy`. */
  toOpenShiftReference,
  /** @deprecated Import it from `@trueup/core/policy`. */
  identityOf,
  /** @deprecated Import it from `@trueup/core/policy`. */
  sortedByIdentity,
  /** @deprecated Import it from `@trueup/core/policy`. */
  RelatedObjects,
} from './policy/index.ts';
export {
  /** @deprecated Import it from `@trueup/core/cli`. */
  submitRequest,
  /** @deprecated Import it from `@trueup/core/cli`. */
  toYamlStream,
  /** @deprecated Import it from `@trueup/core/cli`. */
  type AppDefinition,
  /** @deprecated Import it from `@trueup/core/cli`. */
  type Cli,
  /** @deprecated Import it from `@trueup/core/cli`. */
  type Connection,
  /** @deprecated Import it from `@trueup/core/cli`. */
  type Inspected,
  /** @deprecated Import it from `@trueup/core/cli`. */
  bindAddressOption,
  /** @deprecated Import it from `@trueup/core/cli`. */
  fileOption,
  /** @deprecated Import it from `@trueup/core/cli`. */
  namespaceOption,
  /** @deprecated Import it from `@trueup/core/cli`. */
  outputOption,
  /** @deprecated Import it from `@trueup/core/cli`. */
  listen,
  /** @deprecated Import it from `@trueup/core/cli`. */
  main,
  /** @deprecated Import it from `@trueup/core/cli`. */
  accessToEvents,
  /** @deprecated Import it from `@trueup/core/cli`. */
  accessToSelection,
  /** @deprecated Import it from `@trueup/core/cli`. */
  WATCH,
  /** @deprecated Import it from `@trueup/core/cli`. */
  type Access,
  /** @deprecated Import it from `@trueup/core/cli`. */
  type NamedResource,
  /** @deprecated Import it from `@trueup/core/cli`. */
  type Verb,
} from './cli/index.ts';
export {
  /** @deprecated Internal. `WriteGuard` names the other writer by itself. */
  otherManagerOf,
} from './client/managers.ts';
export {
  /** @deprecated Internal: the reader behind `-f`. */
  editSource,
  /** @deprecated Internal: the reader behind `-f`. */
  type EditedSource,
  /** @deprecated Internal: the reader behind `-f`. */
  type ManifestEdit,
  /** @deprecated Internal: the reader behind `-f`. */
  encodeText,
  /** @deprecated Internal: the reader behind `-f`. */
  MANIFEST_LIMITS,
  /** @deprecated Internal: the reader behind `-f`. */
  openManifests,
  /** @deprecated Internal: the reader behind `-f`. */
  readManifests,
  /** @deprecated Internal: the reader behind `-f`. */
  type Manifest,
  /** @deprecated Internal: the reader behind `-f`. */
  type ManifestStream,
  /** @deprecated Internal: the reader behind `-f`. */
  type ManifestSource,
  /** @deprecated Internal: the reader behind `-f`. */
  joinStreams,
} from '#manifests';
