{{/* Each check is four arguments: its kind, its target, an amount in mebibytes and the author's advice. */}}
{{- define "headroom.preflight.script" -}}
set -u
problems=
problem() {
  problems="$problems$1.${advice:+ $advice}
"
}
variable() { awk 'BEGIN { printf "%s", ENVIRON[ARGV[1]]; exit }' "$1"; }
while [ "$#" -ge 4 ]; do
  kind=$1 target=$2 amount=$3 advice=$4
  shift 4
  case $kind in
  command)
    command -v -- "$target" >/dev/null 2>&1 || problem "The command $target is not installed" ;;
  cpuFlag)
    awk 'BEGIN { flag = ARGV[2]; ARGC = 2 } /^(flags|Features)/ { for (i = 3; i <= NF; i++) if ($i == flag) found = 1 } END { exit !found }' \
      /proc/cpuinfo "$target" || problem "The node's processor lacks $target" ;;
  env)
    [ -n "$(variable "$target")" ] || problem "The variable $target is not set" ;;
  file)
    [ -r "$target" ] || problem "$target is missing or cannot be read" ;;
  freeSpace)
    free=$(df -Pk -- "$target" 2>/dev/null | awk 'NR == 2 { for (i = 2; i <= NF; i++) if ($i ~ /%$/) { printf "%.0f", int($(i - 1) / 1024); exit } }')
    if [ -z "$free" ]; then
      problem "$target is missing or cannot be read"
    elif [ "$free" -lt "$amount" ]; then
      problem "$target has ${free}Mi free and needs ${amount}Mi"
    fi ;;
  memory)
    limit=$(variable "$target")
    [ "${limit:-0}" -ge "$amount" ] || problem "The memory limit is ${limit:-0}Mi and must be at least ${amount}Mi" ;;
  tcp)
    host=${target%:*} port=${target##*:}
    host=${host#\[} host=${host%\]}
    if ! command -v nc >/dev/null 2>&1; then
      problem "The preflight image has no nc to reach $target with"
    # Some builds of BusyBox have -e and no -z.
    elif ! { nc -z -w 3 "$host" "$port" || nc -w 3 "$host" "$port" -e true; } </dev/null >/dev/null 2>&1; then
      problem "$target does not accept connections"
    fi ;;
  writable)
    if (: >"$target/.headroom-preflight") 2>/dev/null; then
      rm -f -- "$target/.headroom-preflight"
    else
      problem "$target is not a writable directory"
    fi ;;
  esac
done
[ -n "$problems" ] || exit 0
printf '%s' "$problems" >&2
printf '%s' "$problems" >"${PREFLIGHT_TERMINATION_LOG:-/dev/termination-log}"
exit 1
{{- end -}}
