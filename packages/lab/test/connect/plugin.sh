#!/bin/sh
# A credential plugin that notes what it was told, and prints the status in its first argument.
printf '%s\n' "$KUBERNETES_EXEC_INFO" >> "$NOTES"
if [ -n "$ASK" ]; then
  printf 'Enter the code: ' >&2
  read -r code
  [ "$code" = "$ASK" ] || exit 3
fi
[ -z "$SAY" ] || echo "$SAY" >&2
[ -z "$FAIL" ] || exit "$FAIL"
printf '{"apiVersion": "%s", "kind": "ExecCredential", "status": %s}' "$VERSION" "$1"
