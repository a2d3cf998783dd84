# Written by `npm run generate`. Do not edit.
base:
  cluster:
    - apiGroups:
        - trueup.dev
      resources:
        - relatedobjectspolicies
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - trueup.dev
      resources:
        - relatedobjectspolicies/status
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
        - relatedobjects-reporter
      verbs:
        - get
        - watch
        - update
    - apiGroups:
        - trueup.dev
      resources:
        - relatedobjectsreports
      verbs:
        - list
        - watch
        - delete
  watched:
    - apiGroups:
        - trueup.dev
      resources:
        - relatedobjectsreports
      verbs:
        - list
        - watch
        - delete
cleanup:
  cluster:
    - apiGroups:
        - trueup.dev
      resources:
        - relatedobjectspolicies
      verbs:
        - get
        - list
    - apiGroups:
        - trueup.dev
      resources:
        - relatedobjectspolicies/status
      verbs:
        - patch
  system:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - relatedobjects-reporter
      verbs:
        - get
