# A change to one file can change any verdict, so the hooks check what their args name and not the staged files.
- id: headroom
  name: Will it run?
  description: Builds the plugin, and runs `kubectl headroom check` with the hook's args
  entry: kubectl-headroom check
  language: golang
  files: (\.(ya?ml|json|tpl|env)|/Kustomization|\.sourceignore)$
  pass_filenames: false
- id: headroom-system
  name: Will it run?
  description: The same, with the kubectl-headroom that is on PATH
  entry: kubectl-headroom check
  language: system
  files: (\.(ya?ml|json|tpl|env)|/Kustomization|\.sourceignore)$
  pass_filenames: false
