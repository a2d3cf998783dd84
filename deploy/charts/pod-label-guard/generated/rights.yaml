# Written by `npm run generate`. Do not edit.
base:
  cluster:
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingadmissionpolicies
      verbs:
        - list
        - watch
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingadmissionpolicybindings
      verbs:
        - list
        - watch
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingwebhookconfigurations
      verbs:
        - list
        - watch
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingadmissionpolicies
      verbs:
        - list
        - watch
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingadmissionpolicybindings
      verbs:
        - list
        - watch
        - delete
    - apiGroups:
        - trueup.dev
      resources:
        - labelguards
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - trueup.dev
      resources:
        - labelguards/status
      verbs:
        - patch
  default:
    - apiGroups:
        - ""
      resources:
        - events
      verbs:
        - create
        - patch
  system:
    - apiGroups:
        - ""
      resources:
        - secrets
      resourceNames:
        - pod-label-guard-webhook
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - pod-label-guard
      verbs:
        - get
        - watch
        - update
    - apiGroups:
        - trueup.dev
      resources:
        - labelguardbaselines
      verbs:
        - list
        - watch
        - delete
anyPolicy:
  cluster:
    - apiGroups:
        - ""
      resources:
        - namespaces
      verbs:
        - list
        - watch
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingadmissionpolicies
      verbs:
        - list
        - watch
        - create
        - delete
        - get
        - patch
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingadmissionpolicybindings
      verbs:
        - list
        - watch
        - create
        - delete
        - get
        - patch
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingwebhookconfigurations
      verbs:
        - list
        - watch
        - create
        - delete
        - get
        - patch
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingadmissionpolicies
      verbs:
        - list
        - watch
        - create
        - delete
        - get
        - patch
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingadmissionpolicybindings
      verbs:
        - list
        - watch
        - create
        - delete
        - get
        - patch
    - apiGroups:
        - trueup.dev
      resources:
        - labelguards
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - trueup.dev
      resources:
        - labelguards/status
      verbs:
        - patch
  default:
    - apiGroups:
        - ""
      resources:
        - events
      verbs:
        - create
        - patch
  system:
    - apiGroups:
        - ""
      resources:
        - secrets
      verbs:
        - create
    - apiGroups:
        - ""
      resources:
        - secrets
      resourceNames:
        - pod-label-guard-webhook
      verbs:
        - get
        - list
        - watch
        - update
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - pod-label-guard
      verbs:
        - get
        - watch
        - update
    - apiGroups:
        - trueup.dev
      resources:
        - labelguardbaselines
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
  watched:
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - ""
      resources:
        - pods/status
      verbs:
        - patch
cleanup:
  cluster:
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingadmissionpolicies
      verbs:
        - list
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingadmissionpolicybindings
      verbs:
        - list
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - mutatingwebhookconfigurations
      verbs:
        - list
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingadmissionpolicies
      verbs:
        - list
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingadmissionpolicybindings
      verbs:
        - list
        - delete
    - apiGroups:
        - trueup.dev
      resources:
        - labelguards
      verbs:
        - get
        - list
        - patch
    - apiGroups:
        - trueup.dev
      resources:
        - labelguards/status
      verbs:
        - patch
  system:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - pod-label-guard
      verbs:
        - get
