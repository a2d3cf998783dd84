# Written by `npm run generate`. Do not edit.
base:
  cluster:
    - apiGroups:
        - trueup.dev
      resources:
        - metadatasyncs
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - trueup.dev
      resources:
        - metadatasyncs/status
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
        - metadata-sync
      verbs:
        - get
        - watch
        - update
anyPolicy:
  cluster:
    - apiGroups:
        - trueup.dev
      resources:
        - metadatasyncs
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - trueup.dev
      resources:
        - metadatasyncs/status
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
        - metadata-sync
      verbs:
        - get
        - watch
        - update
  watched:
    - apiGroups:
        - ""
      resources:
        - replicationcontrollers
      verbs:
        - list
        - watch
    - apiGroups:
        - ""
      resources:
        - services
      verbs:
        - list
        - watch
    - apiGroups:
        - apps
      resources:
        - daemonsets
      verbs:
        - list
        - watch
    - apiGroups:
        - apps
      resources:
        - deployments
      verbs:
        - list
        - watch
    - apiGroups:
        - apps
      resources:
        - replicasets
      verbs:
        - list
        - watch
    - apiGroups:
        - apps
      resources:
        - statefulsets
      verbs:
        - list
        - watch
    - apiGroups:
        - batch
      resources:
        - jobs
      verbs:
        - list
        - watch
    - apiGroups:
        - networking.k8s.io
      resources:
        - networkpolicies
      verbs:
        - list
        - watch
    - apiGroups:
        - policy
      resources:
        - poddisruptionbudgets
      verbs:
        - list
        - watch
cleanup:
  cluster:
    - apiGroups:
        - trueup.dev
      resources:
        - metadatasyncs
      verbs:
        - get
        - list
        - patch
    - apiGroups:
        - trueup.dev
      resources:
        - metadatasyncs/status
      verbs:
        - patch
  system:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - metadata-sync
      verbs:
        - get
