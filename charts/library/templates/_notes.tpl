{{/*
The part of NOTES.txt that tells a user how to find out what is wrong. Takes a dict:
  root    the chart's $
  kind    the application's kind, as its ApplicationDefinition gives it; without it, the HelmRelease is named
  prefix  the definition's release prefix
*/}}
{{- define "headroom.notes" -}}
{{- $release := (required "headroom.notes needs root, the chart's $" .root).Release -}}
{{- $target := printf "%s/%s" (.kind | default "HelmRelease") (trimPrefix (and .kind .prefix | default "") $release.Name) -}}
To follow it as it starts, or to find out why it is not ready:

  kubectl headroom diagnose {{ $target }} -n {{ $release.Namespace }} --watch

To read what a reason means and how to recover:

  kubectl headroom explain REASON

To try a change before you apply it:

  kubectl headroom check -f FILE -n {{ $release.Namespace }}
{{- end -}}
